#include "random_batch.h"
#include "storage/sqlite/sqlite_reader.h"
#include "storage/sqlite/upkeep/merge.h"
#include "support/properties.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

using namespace std::chrono_literals;

class StoredStacks {
 protected:
  void add(const Batch& batch, const RunName& run = daemon_run()) { must(store_.add_batch(run, sequence_++, batch)); }
  SqliteWriter& store() { return store_; }
  const std::string& path() { return store_.connection().path(); }
  std::unique_ptr<EvidenceReader> reader() { return must(open_sqlite_reader(path())); }

 private:
  TempDir folder_;
  SqliteWriter store_ = must(SqliteWriter::open(folder_ / "db"));
  std::uint64_t sequence_ = 0;
};

/// Adds a group's stacks, with each module at its position in `modules`.
void add_stacks(StackAccumulator& sum, const Evidence& evidence, const std::vector<Module>& modules) {
  sum.add(evidence.groups.at(0).stacks, [&](CodeLocation at) {
    const auto module = std::ranges::find(modules, evidence.modules.at(index_of(at.module)));
    return CodeLocation{module_index(module - modules.begin()), at.offset};
  });
}

TEST_CASE_METHOD(StoredStacks, "stacks are read back as the sum of the selected ones, for each source") {
  Timestamp now = kMidnight;
  rc::prop("round trip", [&](std::uint64_t seed) {
    std::mt19937_64 random(seed);
    const Selection selection{.since = now, .labels = {{"command", "a"}}};
    std::vector<Evidence> selected;
    for (auto left = random() % 6; left > 0; --left, now += 10s) {
      const Batch batch =
          random_batch(random, now, 12, random() % 2 == 0 ? 3 : UINT64_MAX, 1 + static_cast<int>(left % 2));
      add(batch);
      if (batch.evidence.groups[0].labels == selection.labels) selected.push_back(batch.evidence);
    }
    const Evidence read = must(reader()->stacks(selection));
    std::map<Source, StackAccumulator> sums;
    for (const Evidence& each : selected) add_stacks(sums[each.groups[0].source], each, read.modules);
    std::vector<EvidenceGroup> expected;
    expected.reserve(sums.size());
    for (auto& [source, sum] : sums) expected.push_back({.source = source, .stacks = sum.take()});
    RC_ASSERT(read.groups == expected);
  });
}

TEST_CASE_METHOD(StoredStacks, "the stacks of omitted runs and events are left out") {
  add(batch_with_caller(build(7), kMidnight), {"first", "record", "host"});
  add(batch_with_caller(build(8), kMidnight), {"second", "record", "host"});
  CHECK(must(reader()->stacks({.omitted = {.runs = {"first"}}})).modules == std::vector{build(1), build(8)});
  CHECK(must(reader()->stacks({.omitted = {.events = {{"cpu-clock"}}}})) == Evidence{});
}

TEST_CASE_METHOD(StoredStacks, "a build that is only a caller is seen, has no time, and can be identified later") {
  const Module unread{.identity = identity_from_path("host/1/2/3:/bin/7"), .path = "/bin/7"};
  add(batch_with_caller(unread, kMidnight), {"run", "record", "host"});
  must(store().bind_provisional(unread.identity, build(7)));
  CHECK(must(reader()->stacks({})).modules == std::vector{build(1), build(7)});
  const std::vector<StoredBuild> builds = must(reader()->builds({}));
  REQUIRE(builds.size() == 2);
  CHECK(builds[0].exposures.size() == 1);
  CHECK(builds[1].summary.seen.has_value());
  CHECK_FALSE(builds[1].has_time());
  const std::vector<StoredRun::Part> parts = must(reader()->local_runs({.since = kMidnight})).at(0).parts;
  REQUIRE(parts.size() == 2);
  CHECK(parts[0].samples == 1);
  CHECK(parts[1].identity == build(7).identity);
  CHECK(parts[1].samples == 0);
  CHECK_FALSE(must(reader()->builds({.since = kMidnight + 1h})).at(1).summary.seen.has_value());
}

TEST_CASE_METHOD(StoredStacks, "named functions are stored once, and the ticks in their slots can be found") {
  std::vector<NamedFunction> functions;
  RowAccumulator rows;
  for (std::uint64_t number = 0; number < 20; ++number) {
    functions.push_back(named_function(number));
    rows.add(TickRow{.at = {module_index(0), offset_in_slot(functions.back().start, 2)}, .tally = {3, 0, 5}});
  }
  const Batch batch{{kMidnight, kMidnight + 10s},
                    {{jit_module()}, {rows.take({}, {})}, {{module_index(0), functions}}}};
  add(batch);
  add(batch);
  std::ranges::sort(functions, {}, &NamedFunction::start);
  const auto stored = reader();
  CHECK(must(stored->named_functions({}, jit_module().identity)) == functions);
  CHECK(must(stored->named_functions({}, kernel_module().identity)).empty());

  const FileOffset last = functions.back().start;
  REQUIRE(raw(last) >> 62 == 1);
  const CodePart part{jit_module().identity, {{last, last + kFunctionSlotBytes}}};
  CHECK(must(stored->evidence_in({}, part, EvidenceDetail::Everything)).groups.at(0).ticks ==
        std::vector{TickRow{.at = {module_index(0), last + 2}, .tally = {6, 0, 10}}});
  CHECK(must(stored->history({}, std::nullopt, 1h, {part})).at(0).part_weights == std::vector{10.0});
}

TEST_CASE_METHOD(StoredStacks, "damaged stacks and functions are reported, and not merged") {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  add(random_batch(random, kMidnight, 5, 4, 1, true));
  const char* const damage =
      GENERATE("UPDATE stacks SET packed = substr(packed, 1, 30)", "DELETE FROM stack_modules WHERE position = 0",
               "UPDATE functions SET code = x'01'");
  must(store().connection().run(damage));
  const Result<> read = reader()->stacks({}).and_then(
      [&](const Evidence&) { return reader()->named_functions({}, jit_module().identity).map([](const auto&) {}); });
  CHECK_THAT(error_of(read), Catch::Contains("damaged"));
  CHECK_THAT(error_of(merge_databases(path() + ".merged", {&path(), 1})), Catch::Contains("damaged"));
}

}  // namespace
}  // namespace cfgprof::test
