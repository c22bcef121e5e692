#include <fcntl.h>
#include <fmt/format.h>

#include <cstdlib>

#include "../sqlite/random_batch.h"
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
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

using namespace std::chrono_literals;

/// A daemon's database, with shipping on.
struct Host {
  explicit Host(const std::string& name)
      : store(must(SqliteWriter::open(path))),
        spool(must(Spool::open(path))),
        run{name, "cfgprofd", name, {.budget = 0.025, .max_delay = 610s}} {
    must(spool.switch_shipping(true));
  }

  void flush(const Batch& batch) { must(store.add_batch(run, sequence++, batch)); }

  /// The end of the oldest flush that the server has not acknowledged.
  [[nodiscard]] std::optional<Timestamp> oldest_waiting() const {
    const Timestamp now = kMidnight + 9999h;
    const Nanoseconds lag = must(must(summarise_spool(path, now))).lag;
    return lag == 0s ? std::nullopt : std::optional(now - lag);
  }

  /// Sends each insert twice, as after a lost reply.
  void ship(ClickHouseClient& client) {
    must(spool.pack_flushes());
    const auto send = [&](const EncodedInsert& insert) {
      return client.insert(insert).and_then([&] { return client.insert(insert); });
    };
    while (must(spool.send_oldest(send))) continue;
    while (must(spool.upload_pending_functions(client, uploads_code))) continue;
    while (must(spool.upload_pending_code(&client))) continue;
  }

  /// Packs the queued flushes with a fake insert of 100 bytes for each shipment. Returns the shipments.
  std::vector<Shipment> pack() {
    std::vector<Shipment> all;
    while (const auto flushes = must(UnshippedFlushes::oldest(store.connection()))) {
      all.push_back(flushes->shipment());
      const EncodedInsert insert{std::to_string(all.back().sequence), Bytes(100)};
      must(flushes->replace_with({&insert, 1}));
    }
    return all;
  }

  void store_code(const Module& module, const std::string& hash, std::string_view text) {
    must(store.claim_code(module, hash));
    must(store.add_code(module, text.size() + 1, {FileOffset{0}, compress(as_bytes("!"))}));
    must(store.add_code(module, text.size() + 1, {FileOffset{1}, compress(as_bytes(text))}));
    must(store.complete_code(module, text.size() + 1));
  }

  TempDir folder;
  std::string path = folder / "host.db";
  SqliteWriter store;
  Spool spool;
  RunName run;
  std::uint64_t sequence = 0;
  bool uploads_code = true;
};

std::mt19937_64 seeded() { return std::mt19937_64(1); }  // NOLINT(bugprone-random-generator-seed)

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

/// A database of its own on the server under test.
struct Fleet {
  explicit Fleet(std::string_view database) {
    const char* server = std::getenv("CFGPROF_TEST_SERVER");
    REQUIRE(server != nullptr);
    access.url = fmt::format("{}/{}", server, database);
    client = must(ClickHouseClient::open(access));
  }

  ClickHouseAccess access;
  std::unique_ptr<ClickHouseClient> client;
};

std::string text_of(const Source& source) {
  return fmt::format("{} {} {} {} {} {} {}", name_of(source.kind), source.event, name_of(source.unit),
                     source.reports_mispredictions, source.covers_kernel, source.weighting, source.has_stacks);
}

std::string text_of(const TimeRange& window) {
  return fmt::format("{} {}", window.start.time_since_epoch().count(), window.end.time_since_epoch().count());
}

void add_lines(std::vector<std::string>& lines, const std::string& of, const Evidence& evidence) {
  for (const EvidenceGroup& group : evidence.groups) {
    const auto add = [&](std::string_view kind, CodeLocation a, CodeLocation b, const Tally& tally,
                         std::uint64_t more) {
      lines.push_back(fmt::format("{} {} {} {}+{} {}+{} {} {} {} {}", of, text_of(group.source), kind,
                                  evidence.modules.at(index_of(a.module)).identity, raw(a.offset),
                                  evidence.modules.at(index_of(b.module)).identity, raw(b.offset), tally.count,
                                  tally.traces, tally.weight, more));
    };
    for (const BranchRow& row : group.branches) add("branch", row.from, row.to, row.tally, row.mispredictions);
    for (const RangeRow& row : group.ranges) add("range", {row.module, row.start}, {row.module, row.end}, row.tally, 0);
    for (const TickRow& row : group.ticks) {
      add(fmt::format("tick{}", static_cast<int>(row.role)), row.at, row.at, row.tally, row.flags.value_or(999));
    }
    std::vector<std::string> stacks;
    for (const StackFrame& frame : group.stacks.frames) {
      if (frame.kind == FrameKind::Thread) {
        stacks.push_back(group.stacks.threads.at(raw(frame.at.offset)));
      } else {
        const std::string module =
            frame.kind == FrameKind::Code ? evidence.modules.at(index_of(frame.at.module)).identity : "";
        stacks.push_back(fmt::format("{};{}+{}", stacks.at(frame.parent), module, raw(frame.at.offset)));
      }
      lines.push_back(
          fmt::format("{} {} {} {} {}", of, text_of(group.source), stacks.back(), frame.count, frame.weight));
    }
  }
}

constexpr FileOffset kFar{0x7fff'1234'5678'9abc};

/// The answers to every query, as sorted lines.
std::vector<std::string> answers(EvidenceReader& reader, const Selection& selection) {
  std::vector<std::string> lines;
  for (const StoredBuild& build : must(reader.builds(selection))) {
    const std::string& identity = build.summary.module.identity;
    lines.push_back(fmt::format("build {} {} {} {} {} {} {}", identity, name_of(build.summary.module.architecture),
                                fmt::join(build.paths, ","), build.summary.samples,
                                text_of(build.summary.seen.value_or(TimeRange{})), build.file_size, build.code_hash));
    for (const Exposure& each : build.exposures) {
      lines.push_back(fmt::format("exposure {} {} {}", identity, text_of(each.source), each.weight));
    }
    add_lines(lines, "all of " + identity, must(reader.evidence(selection, identity, EvidenceDetail::Everything)));
    add_lines(lines, "samples of " + identity, must(reader.evidence(selection, identity, EvidenceDetail::SamplesOnly)));
    add_lines(lines, "to blend of " + identity,
              must(reader.evidence(selection, identity, EvidenceDetail::WithoutTraceStarts)));
    const CodePart some{
        identity, {{FileOffset{2}, FileOffset{300'000}}, {FileOffset{900'000}, FileOffset{901'000}}, {kFar, kFar + 1}}};
    add_lines(lines, "some of " + identity, must(reader.evidence_in(selection, some, EvidenceDetail::Everything)));
    add_lines(lines, "none of " + identity,
              must(reader.evidence_in(selection, {identity, {}}, EvidenceDetail::Everything)));
    for (const NamedFunction& each : must(reader.named_functions({}, identity))) {
      lines.push_back(fmt::format("function {} {} {} {}", identity, raw(each.start), each.name,
                                  fmt::join(each.code ? pack_compiled_code(*each.code) : Bytes(), ",")));
      if (each.start != named_function(1).start) continue;
      const CodePart slot{identity, {{each.start, each.start + kFunctionSlotBytes}}};
      add_lines(lines, "in " + each.name, must(reader.evidence_in(selection, slot, EvidenceDetail::SamplesOnly)));
    }
    const CpuModel cpu = must(reader.cpu_model(selection, identity));
    lines.push_back(fmt::format("cpu {} {} {}", identity, cpu.name, cpu.id));
  }
  add_lines(lines, "stacks", must(reader.stacks(selection)));
  const std::string first = build(1).identity;
  for (const LabelSummary& each : must(reader.labels(selection, std::vector{first}))) {
    lines.push_back(fmt::format("label {} {} {}", each.key, each.value, each.samples));
  }
  for (const LabelExposure& each : must(reader.label_exposures(selection, std::nullopt))) {
    lines.push_back(
        fmt::format("{}={} {} {} {}", each.key, each.value, text_of(each.source), each.samples, each.weight));
  }
  const CodePart part{first, {{FileOffset{0}, FileOffset{1}}, {FileOffset{2}, FileOffset{1ULL << 40}}}};
  const CodePart counted{unsampled_module().identity, part.ranges};
  const FileOffset slot = named_function(1).start;
  const CodePart compiled{jit_module().identity, {{slot, slot + kFunctionSlotBytes}}};
  for (const HistoryRow& each :
       must(reader.history(selection, std::nullopt, 1h, {part, part, {build(2).identity, {}}, counted, compiled}))) {
    lines.push_back(fmt::format("history {} {} {} {}", text_of(each.window), text_of(each.source), each.weight,
                                fmt::join(each.part_weights, ",")));
  }
  for (const HistoryRow& each : must(reader.history(selection, std::vector{first}, 1h, {}))) {
    lines.push_back(fmt::format("history of one {} {} {}", text_of(each.window), text_of(each.source), each.weight));
  }
  for (const HostHealth& each : must(reader.health(selection))) {
    lines.push_back(fmt::format("health {} {} {} {} {} {} {} {} {}", each.host, each.is_daemon, text_of(each.seen),
                                each.budget, each.max_delay.count(), each.kept, each.dropped, each.profiled_cpu.count(),
                                each.added_cpu.count()));
  }
  std::ranges::sort(lines);
  return lines;
}

void check_same(const std::vector<std::string>& ours, const std::vector<std::string>& theirs) {
  const auto [our, their] = std::ranges::mismatch(ours, theirs);
  CHECK((our == ours.end() ? "" : *our) == (their == theirs.end() ? "" : *their));
}

const std::string kOddText("it's \\ \"odd\"\n\0\xff {database} -- %41", 31);

/// Hosts differ in their source. The first has rows that do not fit the usual columns, and the third many regions. The
/// second and third have two series that differ only in their weighting.
Batch batch_of(std::mt19937_64& random, int host, Timestamp start) {
  const std::array<std::uint64_t, 6> places{200, 4, 8'000'000, 4, 4, 4};
  Batch batch = random_batch(random, start, host == 0 ? 2500 : 20, places.at(host), 1 + (host / 3), host % 3 != 0);
  EvidenceGroup& group = batch.evidence.groups.at(0);
  group.labels = {{"host", std::to_string(host)}, {kOddText, host == 1 ? kOddText : ""}};
  if (host % 2 == 0)
    group.source = {SourceKind::Hardware, kOddText, PeriodUnit::TakenBranches, true, group.source.covers_kernel};
  for (BranchRow& row : group.branches) row.mispredictions *= group.source.reports_mispredictions ? 1 : 0;
  if (host == 0) {
    const CodeLocation far{module_index(0), kFar};
    group.branches.push_back({far, {module_index(0), FileOffset{1}}, {1ULL << 34, 1ULL << 33, 2}, 1ULL << 32});
    group.ticks.push_back({far, TickRole::Sample, 0xffff, {3, 3, 4}});
  }
  if (host == 1 || host == 2) {
    EvidenceGroup newer = group;
    newer.source.weighting = 2;
    for (TickRow& row : newer.ticks) row.tally.weight *= 2;
    batch.evidence.groups.push_back(std::move(newer));
  }
  return batch;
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
