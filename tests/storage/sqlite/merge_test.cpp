#include "storage/sqlite/upkeep/merge.h"

#include <filesystem>

#include "base/bytes/compression.h"
#include "random_batch.h"
#include "storage/sqlite/sqlite_reader.h"
#include "storage/sqlite/upkeep/retention.h"
#include "support/check.h"
#include "support/stored_code.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;

using Sums = std::tuple<std::vector<EvidenceGroup>, std::vector<EvidenceGroup>, std::vector<EvidenceGroup>,
                        CollectionTotals, Evidence>;

Sums sums_of(const std::string& path) {
  const auto reader = must(open_sqlite_reader(path));
  const auto rows = [&](const Selection& selection) {
    return must(reader->evidence(selection, build(1).identity, EvidenceDetail::Everything)).groups;
  };
  return {rows({}), rows({.labels = {{"command", "a"}}}), counted_time(*reader), must(reader->summary()).totals,
          stacks_and_functions(*reader)};
}

/// A daemon's database, with its writer and its retention.
class Host {
 public:
  explicit Host(const std::string& path) : store_(must(SqliteWriter::open(path))) {}

  void add(const std::string& run, std::uint64_t sequence, const Batch& batch) {
    must(store_.add_batch(daemon_run(run), sequence, batch));
  }
  void run_retention(Timestamp now, int steps = 10'000, Nanoseconds max_age = days(9999)) {
    while (steps-- > 0 && must(retention_.step({.max_age = max_age}, now)) == Retention::Progress::More) continue;
  }
  std::string copy(const std::string& name) {
    must(store_.connection().run("VACUUM INTO ?", {name}));
    return name;
  }
  Merged merge(const std::string& input) { return must(merge_databases(path(), {&input, 1})); }
  std::int64_t count(std::string_view from) {
    return must(store_.connection().integer(fmt::format("SELECT count(*) FROM {}", from)));
  }
  const std::string& path() { return store_.connection().path(); }
  SqliteWriter& store() { return store_; }

 private:
  SqliteWriter store_;
  Retention retention_{store_.connection(), [](const std::string& /*identity*/) { return false; }};
};

/// A random batch that depends only on its arguments.
Batch batch_at(Nanoseconds time, int rows = 5, std::uint64_t places = 4) {
  std::mt19937_64 random(time.count());
  return random_batch(random, kMidnight + time, rows, places);
}

/// A batch with too many rows of `evidence` for one step of retention.
Batch wide_batch_at(Nanoseconds time) {
  Batch batch = batch_at(time);
  batch.evidence.groups.resize(600, batch.evidence.groups[0]);
  for (int number = 0; EvidenceGroup & group : batch.evidence.groups) group.labels["n"] = std::to_string(number++);
  return batch;
}

TEST_CASE("any order and repetition of merges and roll-ups gives the same totals") {
  const int seed = GENERATE(range(0, 12));
  CAPTURE(seed);
  std::mt19937_64 random(seed);
  const TempDir folder;
  Host all(folder / "all");
  std::vector<std::string> copies;
  std::vector<std::string> latest;
  for (const std::string name : {"a", "b", "c"}) {
    Host host(folder / name);
    Timestamp now = kMidnight;
    for (int sequence = 0; sequence < 40; ++sequence, now += 1s * (1 << (random() % 16))) {
      const Batch batch = random_batch(random, now);
      const std::string run = name + std::to_string(sequence / 25);
      all.add(run, sequence, batch);
      host.add(run, sequence, batch);
      host.run_retention(now, static_cast<int>(random() % 4));
      if (random() % 10 == 0) copies.push_back(host.copy(folder / std::to_string(copies.size())));
    }
    latest.push_back(host.path());
  }
  const Sums expected = sums_of(all.path());

  // Merges of merges, too.
  std::ranges::shuffle(copies, random);
  must(merge_databases(folder / "some", std::span(copies).first(copies.size() / 2)));
  copies.push_back(folder / "some");
  copies.insert(copies.end(), latest.begin(), latest.end());
  Host merged(folder / "merged");
  std::uint64_t added = 0;
  for (int round = 0; round < 2; ++round) {
    std::ranges::shuffle(copies, random);
    for (const std::string& copy : copies) {
      added += merged.merge(copy).added;
      if (round == 1) merged.run_retention(kMidnight + days(random() % 9), 3);
    }
    REQUIRE((sums_of(merged.path()) == expected));
    REQUIRE(added == 120);
  }
  CHECK(merged.count("pragma_foreign_key_check") == 0);
}

TEST_CASE("series that differ only in their weighting stay apart through a roll-up and a merge") {
  const TempDir folder;
  const auto weighted = [](std::uint8_t weighting, Nanoseconds time) {
    Batch batch = batch_at(time);
    batch.evidence.groups[0].source = {.kind = SourceKind::Lookahead, .weighting = weighting};
    batch.evidence.groups[0].labels = {};
    return batch;
  };
  Host upgraded(folder / "upgraded");
  upgraded.add("a", 0, weighted(1, 0s));
  upgraded.add("a", 1, weighted(2, 10s));
  upgraded.run_retention(kMidnight + days(3));
  REQUIRE(upgraded.count("windows") == 1);
  Host merged(folder / "merged");
  merged.add("b", 0, weighted(3, 20s));
  merged.merge(upgraded.path());

  std::vector<EvidenceGroup> expected;
  for (std::uint8_t weighting = 1; weighting <= 3; ++weighting) {
    Host alone(folder / std::to_string(weighting));
    alone.add("a", 0, weighted(weighting, 10s * (weighting - 1)));
    expected.push_back(std::get<0>(sums_of(alone.path())).at(0));
    CHECK(expected.back().source.weighting == weighting);
  }
  CHECK(std::get<0>(sums_of(merged.path())) == expected);
}

TEST_CASE("files that were rolled up differently merge exactly, or not at all") {
  int refused = 0;
  int replaced = 0;
  for (int seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const TempDir folder;
    Host all(folder / "all");
    Host output(folder / "output");
    Host input(folder / "input");
    for (Host* host : {&output, &input}) {
      for (int sequence = 0; sequence < 12; ++sequence) {
        if (sequence != 5 && random() % 4 == 0) continue;
        for (Host* each : {host, &all}) each->add("run", sequence, batch_at(25s * sequence));
      }
      host->run_retention(kMidnight + (random() % 4 == 0 ? 5h : 1min * static_cast<int>(random() % 8)));
    }
    const Sums before = sums_of(output.path());
    const Result<Merged> merged = merge_databases(output.path(), {&input.path(), 1});
    REQUIRE((sums_of(output.path()) == (merged ? sums_of(all.path()) : before)));
    if (!merged) CHECK_THAT(merged.error().message, Catch::Contains("count twice") && Catch::Contains("new database"));
    ++(merged ? replaced : refused);
  }
  CHECK(refused > 5);
  CHECK(replaced > 5);
}

TEST_CASE("when a window is replaced, input windows that were skipped for it are merged after all") {
  const TempDir folder;
  Host output(folder / "output");
  Host input(folder / "input");
  for (int sequence = 0; sequence < 4; ++sequence) {
    input.add("run", sequence, batch_at(30s * sequence));
    if (sequence < 3) output.add("run", sequence, batch_at(30s * sequence));
  }
  input.run_retention(kMidnight + 10min);
  output.run_retention(kMidnight + 5h);
  const Merged merged = output.merge(input.path());
  CHECK(merged.added == 1);
  CHECK(merged.held_already == 3);
  CHECK((sums_of(output.path()) == sums_of(input.path())));
}

TEST_CASE("a copy taken at any step of a roll-up or a deletion merges exactly, either way") {
  const TempDir folder;
  Host host(folder / "host");
  for (int sequence = 0; sequence < 2; ++sequence) host.add("run", sequence, wide_batch_at(10s * sequence));
  const std::string early = host.copy(folder / "early");
  host.add("run", 2, batch_at(20s));
  const std::string whole = host.copy(folder / "whole");
  const Sums expected = sums_of(whole);

  int half_rolled = 0;
  int half_deleted = 0;
  for (int step = 0; host.count("windows") > 0; ++step) {
    const bool is_rolled = host.count("windows") == 1;
    host.run_retention(kMidnight + days(3), 1, is_rolled ? days(1) : days(9));
    half_rolled += host.count("windows") > 1 ? 1 : 0;
    half_deleted += host.count("windows") > 0 && host.count("batches") == 0 ? 1 : 0;
    const std::string copy = host.copy(folder / fmt::format("copy{}", step));
    must(merge_databases(copy + ".out", std::array{early, copy, whole}));
    CHECK((sums_of(copy + ".out") == expected));
    must(merge_databases(copy, std::array{early, whole}));
    CHECK((sums_of(copy) == expected));
  }
  CHECK(half_rolled > 0);
  CHECK(half_deleted > 0);
}

TEST_CASE("a merge brings code, analyses and facts, and keeps other code under one build-id apart") {
  const TempDir folder;
  const auto make = [&](const std::string& name, const std::string& code_hash, std::uint64_t size) {
    SqliteWriter store = must(SqliteWriter::open(folder / name));
    const Module module = must(store.claim_code(build(1), code_hash));
    must(store.add_code(module, size, {.compressed = compress(as_bytes(name))}));
    must(store.complete_code(module, size));
    must(store.add_analyses(module, size, "v1", std::array{EncodedAnalysis{ElfAddress{size}, {1}}}));
    Batch batch = batch_at(0s);
    batch.sources = {{SourceKind::Timer, true, name}};
    const RunName run{name, "record", name, {.cpu = {"cpu of " + name, "id"}}};
    must(store.add_batch(run, 0, batch));
    must(store.end_run(run));
    return folder / name;
  };
  must(merge_databases(folder / "out", std::array{make("bare", "aa", 4), make("symbols", "aa", 7),
                                                  make("strip", "aa", 5), make("forged", "bb", 6)}));
  const auto reader = must(open_sqlite_reader(folder / "out"));
  const auto code = [&](const std::string& identity) { return stored_code_of(*reader, identity); };
  CHECK(code(build(1).identity) == "symbols");
  CHECK(code("content:bb") == "forged");
  CHECK(must(reader->builds({})).at(0).summary.module.architecture == Architecture::AArch64);
  for (const std::uint64_t size : {4, 5, 6, 7}) {
    CHECK(must(reader->analysis(build(1).identity, ElfAddress{size}, "v1")).has_value() == (size == 7));
  }
  CHECK(must(reader->cpu_model({}, "content:bb")) == CpuModel{"cpu of forged", "id"});
  const RunSummary run = must(must(reader->summary()).last_run);
  CHECK(run.ended);
  CHECK(run.sources == std::vector<SourceVerdict>{{SourceKind::Timer, true, "forged"}});
}

TEST_CASE("what is merged into a shipping daemon's file is not shipped again, and a URL is not quoted") {
  const TempDir folder;
  Host input(folder / "input");
  Host output(folder / "output");
  for (Host* host : {&input, &output}) {
    must(host->store().connection().run("INSERT INTO shipping (id) VALUES (1)"));
    host->add(host->path(), 0, batch_at(0s));
  }
  output.merge(input.path());
  CHECK(output.count("windows") == 2);
  CHECK(output.count("unshipped") == 1);

  const std::string url = "http://me:secret@localhost/";
  for (const auto& [to, from] : {std::pair{url, input.path()}, {output.path(), url}}) {
    CHECK_THAT(error_of(merge_databases(to, {&from, 1})), Catch::Contains("not a URL") && !Catch::Contains("secret"));
  }
}

TEST_CASE("a merge that fails leaves the output as it was, or absent") {
  const TempDir folder;
  for (const std::string name : {"output", "good", "damaged"}) Host(folder / name).add(name, 0, batch_at(0s));
  must(Host(folder / "damaged").store().connection().run("UPDATE evidence SET packed = x'00' WHERE kind = 'ranges'"));
  const std::string before = must(read_file(folder / "output"));
  for (const auto& [bad, message] : {std::pair{folder / "damaged", "damaged is damaged"},
                                     {folder / "missing", "no database"},
                                     {folder.write("text", "not a database"), "not a cfgprof database"}}) {
    for (const char* output : {"output", "new"}) {
      CHECK_THAT(error_of(merge_databases(folder / output, std::array{folder / "good", bad})),
                 Catch::Contains(message));
    }
    CHECK((must(read_file(folder / "output")) == before));
    CHECK_FALSE(std::filesystem::exists(folder / "new"));
  }
}

}  // namespace
}  // namespace cfgprof::test
