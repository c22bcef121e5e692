#include <fcntl.h>
#include <fmt/format.h>

#include "base/bytes/compression.h"
#include "storage/clickhouse/fleet_reader.h"
#include "storage/clickhouse/protocol_code.h"
#include "storage/clickhouse/summed_stacks.h"
#include "storage/rows/packed_functions.h"
#include "storage/ship/shipment_sender.h"
#include "storage/ship/shipper.h"
#include "storage/ship/spool.h"
#include "storage/ship/unshipped_flushes.h"
#include "storage/sqlite/sqlite_reader.h"
#include "storage/sqlite/upkeep/merge.h"
#include "storage/sqlite/upkeep/retention.h"
#include "support/captured_log.h"
#include "support/check.h"
#include "support/paths.h"
#include "support/stored_code.h"
#include "test_fleet.h"

namespace cfgprof::test {
namespace {

TEST_CASE("a URL names the server, the user and the database") {
  const auto parts = [](std::string_view text) {
    const ClickHouseUrl url = must(parse_clickhouse_url(text));
    return fmt::format("{} {} {}", url.endpoint, url.user, url.database);
  };
  CHECK(parts("http://db:8123") == "http://db:8123/  cfgprof");
  CHECK(parts(" HTTPS://me@[::1]:8443/my-fleet/\r\n") == "https://[::1]:8443/ me my-fleet");
  CHECK(parts("https://db/behind/proxy/Fleet") == "https://db/behind/proxy/  Fleet");
  for (const char* bad : {"db:8123", "tcp://db:9000", "http://", "http://db:0", "http://db:99999", "http://db/a`b",
                          "http://db/?user=me", "http://[::1"}) {
    CHECK_THAT(error_of(parse_clickhouse_url(bad)), Catch::Contains("HOST:PORT"));
  }
  for (const char* secret : {"http://me:hunter2@db", "http://me:hun/ter@2@db", "me:hunter2@db", "tcp://:hunter2@db",
                             "http://db/?Password=hunter2"}) {
    CHECK_THAT(error_of(parse_clickhouse_url(secret)), Catch::Contains("PASSWORD_FILE") && !Catch::Contains("hun"));
  }
}

TEST_CASE("a password file may have a byte-order mark and CRLF, but only one line") {
  const TempDir folder;
  CHECK(must(read_password_file(folder.write("a", "\xEF\xBB\xBF two words \r\n"))) == " two words ");
  CHECK_THAT(error_of(read_password_file(folder.write("b", "me\nhunter2\n"))), !Catch::Contains("hunter2"));
}

TEST_CASE("the same number means different failures in different protocols") {
  const auto error = [](Protocol protocol, int code) { return Error{.protocol_code = protocol_code(protocol, code)}; };
  CHECK(is_missing_table(error(Protocol::ClickHouse, 60)));
  CHECK(!is_missing_table(error(Protocol::Curl, 60)));
  CHECK(!lacks_grant(error(Protocol::Http, 497)));
  CHECK(is_refusal(error(Protocol::Http, 497)));
  CHECK(is_refusal(error(Protocol::ClickHouse, 60)));
  CHECK(!is_refusal(error(Protocol::Curl, 60)));
  CHECK(!is_refusal(Error{.system_code = EIO}));
}

TEST_CASE("only what a daemon writes while shipping is on gets packed, and only once") {
  auto random = seeded();
  Host host("a");
  must(host.spool.switch_shipping(false));
  host.flush(random_batch(random, kMidnight));
  must(set_shipping(host.path, true));
  must(host.store.add_batch({"other", "record", "a"}, 0, random_batch(random, kMidnight)));
  CHECK(!host.oldest_waiting());

  host.flush(random_batch(random, kMidnight + 10s));
  host.flush(random_batch(random, kMidnight + 20s));
  CHECK(host.oldest_waiting() == kMidnight + 20s);
  const std::vector<Shipment> packed = host.pack();
  REQUIRE(packed.size() == 1);
  CHECK(packed[0].sequence == 1);
  CHECK(packed[0].last_sequence == 2);
  CHECK(packed[0].totals.kept == 20);
  CHECK(host.pack().empty());

  CHECK(!host.spool.send_oldest([](const EncodedInsert&) -> Result<> { return fail("lost"); }));
  CHECK(host.oldest_waiting() == kMidnight + 20s);
  CHECK(must(host.spool.send_oldest([](const EncodedInsert&) { return Result<>(); })));
  CHECK(!host.oldest_waiting());
}

TEST_CASE("no shipment spans more than readers look back, whatever the clock does") {
  auto random = seeded();
  Host host("a");
  for (const auto start : {0h, 1h, 3h, -5h}) host.flush(random_batch(random, kMidnight + start));
  Batch asleep = random_batch(random, kMidnight);
  asleep.window.end += 100h;
  host.flush(asleep);
  const std::vector<Shipment> packed = host.pack();
  CHECK(packed.size() == 4);
  for (const Shipment& each : packed) CHECK(each.window.end - each.window.start <= kMaxShipmentSpan);
}

TEST_CASE("samples that a full spool drops are reported to the server as a count") {
  auto random = seeded();
  Host host("a");
  std::vector<Shipment> all;
  for (int i = 0; i < 6; ++i) {
    host.flush(random_batch(random, kMidnight + (i * 10s)));
    all.push_back(host.pack().at(0));
    if (i < 5) must(host.spool.drop_over_size(250));
  }
  CHECK(must(must(summarise_spool(host.path))).lost_samples == 30);
  std::uint64_t reported = 0;
  const auto count = [&](const EncodedInsert& insert) {
    CollectionTotals& totals = all.at(std::stoul(insert.target)).totals;
    reported += totals.kept + totals.dropped["spool-full"];
    return Result<>();
  };
  while (must(host.spool.send_oldest(count))) continue;
  CHECK(reported == 60);
}

TEST_CASE("while shipping is off, queued samples are kept up to a limit, and then counted as lost") {
  auto random = seeded();
  Host host("a");
  for (int day = 0; day < 5; ++day) {
    host.flush(random_batch(random, kMidnight + (day * 24h), 5, 4, day + 1));
    if (day < 3) host.pack();
  }
  must(set_shipping(host.path, false));
  host.flush(random_batch(random, kMidnight + (5 * 24h)));
  const auto waiting_after = [&](int days, const RetentionPolicy& policy = {}) {
    Retention retention(host.store.connection(), [](const std::string&) { return false; });
    while (must(retention.step(policy, kMidnight + (days * 24h) + 1h)) == Retention::Progress::More) continue;
    const std::uint64_t waiting = must(host.spool.waiting_samples());
    CHECK(waiting + must(must(summarise_spool(host.path))).lost_samples == 50);
    return waiting;
  };
  CHECK(waiting_after(29) == 50);

  std::uint64_t lost = 0;
  SECTION("no limit is reached") {}
  SECTION("size") {
    must(host.store.connection().run("UPDATE outbox SET bytes = 1000000"));
    CHECK(waiting_after(29, {.max_bytes = 10'000'000}) == 40);
    lost = 10;
  }
  SECTION("age") {
    CHECK(waiting_after(31) == 30);
    CHECK(waiting_after(33) == 10);
    CHECK(must(host.store.connection().integer("SELECT count(*) FROM modules WHERE path = '/bin/2'")) == 0);
    lost = 40;
  }

  must(set_shipping(host.path, true));
  std::uint64_t reported = 0;
  for (Shipment& each : host.pack()) reported += each.totals.dropped["spool-full"];
  CHECK(reported == lost);
  CHECK(must(host.store.connection().integer("SELECT sum(kept) FROM outbox")) + lost == 50);
}

TEST_CASE("the server answers every query as one SQLite file of all hosts does", "[.server]") {
  const Fleet fleet("same");
  auto random = seeded();
  const TempDir folder;
  SqliteWriter whole = must(SqliteWriter::open(folder / "whole.db"));
  for (int number = 0; number < 6; ++number) {
    Host host(fmt::format("host{}", number));
    host.run.facts.cpu = {"AMD EPYC 7R13", "AuthenticAMD,25,1,7"};
    for (const Nanoseconds start : {-30min, 30min, 200min}) {
      for (int flush = 0; flush < 3; ++flush) {
        const Batch batch = batch_of(random, number, kMidnight + start + (flush * 10s));
        must(whole.add_batch(host.run, host.sequence, batch));
        host.flush(batch);
      }
      // What is packed may be rolled up, or deleted, long before it is sent.
      must(host.spool.pack_flushes());
      Retention retention(host.store.connection(), [](const std::string&) { return false; });
      const Timestamp later = kMidnight + (number == 0 ? 9999h : 9h);
      while (must(retention.step({}, later)) == Retention::Progress::More) continue;
    }
    host.ship(*fleet.client);
  }

  const auto ours = must(open_fleet_reader(fleet.access));
  const auto theirs = must(open_sqlite_reader(folder / "whole.db"));
  CHECK(answers(*ours, {}).size() > 10'000);
  for (const Selection& selection : {Selection{},
                                     {.since = kMidnight, .until = kMidnight + 1h},
                                     {.labels = {{kOddText, kOddText}, {"host", "1"}}},
                                     {.omitted = {.events = {{"cpu-clock"}}}},
                                     {.labels = {{"absent", ""}}}}) {
    check_same(answers(*ours, selection), answers(*theirs, selection));
  }
  CHECK(must(ours->summary()).totals == must(theirs->summary()).totals);
  CHECK(must(ours->summary()).runs == 6);
  const Tally unsampled = counted_time(*ours).back().ticks.at(0).tally;
  CHECK(unsampled.count == 0);
  CHECK(unsampled.weight > 0);
}

TEST_CASE("a copy of a host that ships fewer of the same flushes adds nothing", "[.server]") {
  const Fleet fleet("copied");
  for (const int flushes : {2, 3, 1}) {
    auto random = seeded();
    Host host("same run");
    for (int i = 0; i < flushes; ++i) host.flush(batch_of(random, 2, kMidnight + (i * 10s)));
    host.ship(*fleet.client);
    if (flushes != 1) continue;
    for (int i = 1; i < 3; ++i) host.flush(batch_of(random, 2, kMidnight + (i * 10s)));
    const auto ours = must(open_fleet_reader(fleet.access));
    CHECK(must(ours->summary()).totals.kept == 30);
    const auto rows = [](EvidenceReader& reader) {
      return must(reader.evidence({}, build(1).identity, EvidenceDetail::Everything));
    };
    CHECK(rows(*ours) == rows(*must(open_sqlite_reader(host.path))));
    CHECK(stacks_and_functions(*ours) == stacks_and_functions(*must(open_sqlite_reader(host.path))));
  }
}

TEST_CASE("a shipment that waited in an outbox of version 1 is accepted", "[.server]") {
  const Fleet fleet("upgraded");
  const TempDir folder;
  {
    Connection old = must(Connection::open(folder / "old.db", Connection::Access::Write));
    for (const char* dump : {"tests/storage/sqlite/databases/version_2.sql", "tests/storage/ship/outbox_1.sql"}) {
      must(old.script(must(read_file(source_path(dump)))));
    }
  }
  Spool spool = must(Spool::open(folder / "old.db"));
  ShipmentSender sender(*fleet.client);
  const auto send_twice = [&](const EncodedInsert& insert) {
    return sender.send(insert).and_then([&] { return fleet.client->insert(insert); });
  };
  CHECK(must(spool.send_oldest(send_twice)));

  // The same flush, as this version packs it.
  must(must(Connection::open(folder / "old.db", Connection::Access::Write)).run("INSERT INTO unshipped VALUES (2)"));
  must(spool.pack_flushes());
  CHECK(must(spool.send_oldest([&](const EncodedInsert& insert) { return fleet.client->insert(insert); })));

  const auto reader = must(open_fleet_reader(fleet.access));
  const std::string identity = must(reader->builds({})).at(0).summary.module.identity;
  const auto rows = [&](EvidenceReader& from) {
    return must(from.evidence({.labels = {{"version", "2"}}}, identity, EvidenceDetail::Everything)).groups;
  };
  CHECK(rows(*reader).size() == 1);
  CHECK(rows(*reader) == rows(*must(open_sqlite_reader(folder / "old.db"))));

  auto random = seeded();
  Host host("new");
  for (int i = 0; i < 8; ++i) host.flush(random_batch(random, kMidnight + (i * 10s)));
  host.ship(*fleet.client);
  CHECK(counted_time(*must(open_fleet_reader(fleet.access))) == counted_time(*must(open_sqlite_reader(host.path))));
}

constexpr int kInterruptedHosts = 6;

/// The same in every process: two shipments, each of four inserts.
void fill_spool(Host& host, int number) {
  auto random = seeded();
  for (int i = 0; i < 4; ++i) {
    host.flush(batch_of(random, 2, kMidnight + (number * 1h) + (i * 10s)));
    if (i % 2 == 1) must(host.spool.pack_flushes());
  }
}

TEST_CASE("before the shards change, hosts are interrupted at each insert", "[.server]") {
  const Fleet fleet("resent");
  for (int number = 0; number < kInterruptedHosts; ++number) {
    Host host(fmt::format("host{}", number));
    fill_spool(host, number);
    int left = number + 2;
    const auto send = [&](const EncodedInsert& insert) -> Result<> {
      must(fleet.client->insert(insert));
      if (--left == 0) return fail("the reply is lost");
      return {};
    };
    while (host.spool.send_oldest(send).value_or(false)) continue;
    CHECK(left == 0);
  }
}

TEST_CASE("after the shards change, what those hosts resend counts once", "[.server]") {
  const Fleet fleet("resent");
  const TempDir folder;
  const FileDescriptor at_once = must(open_file("/dev/null", O_RDONLY));
  for (int number = 0; number < kInterruptedHosts; ++number) {
    Host host(fmt::format("host{}", number));
    fill_spool(host, number);
    // A shipper that is told to stop tries only for a few seconds.
    for (int tries = 0; tries < 10 && host.oldest_waiting(); ++tries) {
      must(run_shipper(host.path, {.server = fleet.access}, at_once.get()));
    }
    must(merge_databases(folder / "whole.db", {&host.path, 1}));
  }
  const auto ours = must(open_fleet_reader(fleet.access));
  check_same(answers(*ours, {}), answers(*must(open_sqlite_reader(folder / "whole.db")), {}));
}

TEST_CASE("callers and named functions are shipped, the functions once a day, and their code only if allowed",
          "[.server]") {
  const Fleet fleet("named");
  Host host("a");
  host.store_code(build(7), "aa", "caller");
  host.flush(batch_with_caller(build(7), kMidnight));
  const NamedFunction function = named_function(1);
  const auto use_function = [&](Host& user, Nanoseconds when) {
    Batch batch = batch_with_caller(jit_module(), kMidnight + when);
    batch.evidence.groups[0].stacks.frames[1].at.offset = function.start;
    batch.evidence.functions[module_index(1)] = {function};
    user.flush(batch);
    user.ship(*fleet.client);
  };
  const auto shipped = [&](const Selection& selection = {}) {
    return must(must(open_fleet_reader(fleet.access))->named_functions(selection, jit_module().identity));
  };
  Host secretive("b");
  secretive.uploads_code = false;
  use_function(secretive, 0h);
  CHECK(shipped() == std::vector{NamedFunction{function.start, function.name, nullptr}});
  use_function(host, 1h);
  CHECK(shipped() == std::vector{function});
  // A repeat would show, since a reader takes the first of two names.
  must(host.store.connection().run("UPDATE functions SET name = 'again'"));
  use_function(host, 2h);
  CHECK(shipped().at(0).name == function.name);
  use_function(host, 48h);
  CHECK(shipped().at(0).name == "again");
  CHECK(shipped({.since = kMidnight + 48h + 1s}).size() == 1);
  CHECK(shipped({.since = kMidnight + 96h}).empty());

  const std::vector<StoredBuild> builds = must(must(open_fleet_reader(fleet.access))->builds({}));
  const auto caller = std::ranges::find(builds, build(7), [](const StoredBuild& each) { return each.summary.module; });
  REQUIRE(caller != builds.end());
  CHECK(caller->summary.seen.has_value());
  CHECK(caller->summary.code_stored);
}

TEST_CASE("of too many trees some are drawn, fairly, and every command keeps its total", "[.server]") {
  const Fleet fleet("drawn");
  Host host("a");
  Batch batch = batch_with_caller(build(7), kMidnight);
  const EvidenceGroup group = batch.evidence.groups[0];
  batch.evidence.groups.clear();
  // Each tree is one stack, whose thread is named after its kind. Half of the weight of `server` is in a tenth of its
  // trees.
  const auto add_trees = [&](const std::string& command, const std::string& kind, int trees, double weight) {
    for (int number = 0; number < trees; ++number) {
      EvidenceGroup& added = batch.evidence.groups.emplace_back(group);
      added.labels = {{"command", command}, {"n", fmt::format("{} {}", kind, number)}};
      added.stacks.threads = {kind};
      added.stacks.frames.back().weight = weight;
    }
  };
  add_trees("server", "heavy", 100, 900);
  add_trees("server", "light", 900, 100);
  add_trees("script", "rare", 3, 1);
  host.flush(batch);
  host.ship(*fleet.client);

  const Snapshot snapshot = must(Snapshot::take(must(ClickHouseClient::open(fleet.access))));
  const StackTree tree = must(sum_fleet_stacks(snapshot, {}, 600)).groups.at(0).stacks;
  REQUIRE(tree.threads == std::vector<std::string>{"heavy", "light", "rare"});
  const StackFrame& heavy = tree.frames.at(2);
  const StackFrame& light = tree.frames.at(5);
  CHECK(heavy.weight + light.weight == Approx(180'000));
  CHECK(heavy.weight == Approx(90'000).epsilon(0.2));
  CHECK(tree.frames.at(8).weight == Approx(3));
  CHECK(heavy.count + light.count > 150);
  CHECK(heavy.count + light.count < 250);
}

TEST_CASE("stacks that the account may not insert do not hold up the samples", "[.server]") {
  const Fleet fleet("refused");
  const CapturedLog log;
  Host host("a");
  ShipmentSender sender(*fleet.client);
  for (const Nanoseconds when : {0s, 10s}) {
    host.flush(batch_with_caller(build(7), kMidnight + when));
    must(host.spool.pack_flushes());
    CHECK(must(host.spool.send_oldest([&](const EncodedInsert& insert) { return sender.send(insert); })));
  }
  CHECK(must(must(open_fleet_reader(fleet.access))->summary()).totals.kept == 2);
  CHECK_THAT(log.text(), Catch::Matches(".*stacks are left out.*\n"));
}

TEST_CASE("a build keeps its largest file, and stays apart from a forgery", "[.server]") {
  const Fleet fleet("builds");
  auto random = seeded();
  const auto ship = [&](const std::string& name, const std::string& hash, std::string_view code, Nanoseconds when) {
    Host host(name);
    host.store_code(build(1), hash, code);
    host.flush(random_batch(random, kMidnight + when));
    host.ship(*fleet.client);
  };
  ship("stripped", "aa", "code", 0h);
  ship("full", "aa", "code and symbols", 1h);
  ship("forger", "bb", "something else, and longer", 48h);
  const auto code_of = [&](const std::string& identity) {
    return stored_code_of(*must(open_fleet_reader(fleet.access)), identity);
  };
  CHECK(code_of(build(1).identity) == "!code and symbols");
  CHECK(code_of("content:bb") == "!something else, and longer");
}

}  // namespace
}  // namespace cfgprof::test
