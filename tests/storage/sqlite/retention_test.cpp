#include "storage/sqlite/upkeep/retention.h"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <random>
#include <set>
#include <sstream>

#include "model/evidence/stack_folding.h"
#include "random_batch.h"
#include "storage/sqlite/sqlite_reader.h"
#include "storage/sqlite/sqlite_writer.h"
#include "storage/sqlite/stored_debug.h"
#include "support/captured_log.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;

class RetentionFixture {
 public:
  RetentionFixture(const RetentionFixture&) = delete;
  RetentionFixture& operator=(const RetentionFixture&) = delete;

 protected:
  RetentionFixture() { set_zone("UTC"); }
  ~RetentionFixture() { set_zone("UTC"); }

  static void set_zone(const char* zone) {
    ::setenv("TZ", zone, 1);  // NOLINT(concurrency-mt-unsafe): there is one thread
    ::tzset();
  }

  void add(const Batch& batch, const RunName& run = daemon_run()) { must(store_.add_batch(run, sequence_++, batch)); }
  void add_at(Timestamp start) { add(random_batch(random_, start)); }

  Retention::Progress run_until_done(std::optional<Timestamp> now, const RetentionPolicy& policy = {}) {
    for (steps_ = 1; steps_ < 10'000; ++steps_) {
      const Retention::Progress progress = must(retention_.step(policy, now));
      if (progress != Retention::Progress::More) return progress;
    }
    FAIL("retention never finishes");
    return {};
  }

  std::int64_t count(std::string_view from) {
    return must(sql().integer(fmt::format("SELECT count(*) FROM {}", from)));
  }
  Connection& sql() { return store_.connection(); }
  std::unique_ptr<EvidenceReader> reader() { return must(open_sqlite_reader(sql().path())); }
  std::vector<EvidenceGroup> rows(const Selection& selection = {}) {
    return must(reader()->evidence(selection, build(1).identity, EvidenceDetail::Everything)).groups;
  }
  CollectionTotals totals() { return must(reader()->summary()).totals; }

  // NOLINTBEGIN(misc-non-private-member-variables-in-classes): test cases derive from it
  TempDir folder_;
  SqliteWriter store_ = must(SqliteWriter::open(folder_ / "db"));
  std::string in_use_;
  Retention retention_{store_.connection(), [this](const std::string& identity) { return identity == in_use_; }};
  std::mt19937_64 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed)
  std::uint64_t sequence_ = 0;
  int steps_ = 0;
  // NOLINTEND(misc-non-private-member-variables-in-classes)
};

TEST_CASE_METHOD(RetentionFixture, "no step of a roll-up changes a sum") {
  Timestamp now = kMidnight;
  for (int round = 0; round < 60; ++round) {
    for (int left = 3; left > 0; --left, now += 1s * (1 << (random_() % 16))) {
      add(random_batch(random_, now), daemon_run(random_() % 8 == 0 ? "other" : "run"));
    }
    const auto sums = [&] {
      return std::tuple(rows(), rows({.labels = {{"command", "a"}}}), totals(), counted_time(*reader()),
                        stacks_and_functions(*reader()), must(reader()->builds({})).at(0).summary.samples);
    };
    const auto before = sums();
    while (must(retention_.step({.max_age = days(9999)}, now)) == Retention::Progress::More) {
      REQUIRE((sums() == before));
    }
  }
  CHECK(count("windows WHERE level = 3") > 0);
}

TEST_CASE_METHOD(RetentionFixture,
                 "time that was counted and not sampled is kept, apart from series of user time only") {
  double counted = 0;
  for (int i = 0; i < 20; ++i) {
    const Batch batch = random_batch(random_, kMidnight + 10s * i);
    for (const TickRow& tick : batch.evidence.groups[0].ticks)
      counted += tick.at.module == module_index(3) ? tick.tally.weight : 0;
    add(batch);
  }
  run_until_done(kMidnight + days(3));
  REQUIRE(count("windows") == 1);
  const EvidenceGroup unsampled = counted_time(*reader()).at(1);
  CHECK(unsampled.source.covers_kernel);
  CHECK(unsampled.ticks == std::vector{TickRow{.tally = {.weight = counted}}});
  CHECK(must(reader()->builds({})).at(3).exposures.at(0).weight == counted);
  CHECK(must(sql().integer("SELECT round(1e9 * sum(cpu_seconds)) FROM binary_time "
                           "WHERE binary_path = '[unsampled]' AND NOT user_time_only")) == std::llround(counted));
  REQUIRE(rows().size() == 2);
  CHECK_FALSE(rows()[0].source.covers_kernel);
}

TEST_CASE_METHOD(RetentionFixture, "windows get longer with age, and rows with the same key are summed") {
  for (Timestamp time = kMidnight - days(3); time < kMidnight + 3h; time += time < kMidnight + 2h ? 20min : 20s) {
    add_at(time);
  }
  const auto before = rows();
  run_until_done(kMidnight + 3h);
  CHECK(count("windows WHERE level = 3") == 2);
  CHECK(count("windows WHERE level = 2") == 24 + 2);
  CHECK(count("windows WHERE level = 1") == 58);
  CHECK(count("windows WHERE level = 0") == 6);
  CHECK(count("batches") == count("windows"));
  CHECK(count("evidence") == count("(SELECT DISTINCT time_window, series, module, kind, other_module FROM evidence)"));
  CHECK(count("stacks") == count("(SELECT DISTINCT time_window, series FROM evidence)"));
  CHECK(rows() == before);

  // 72 batches make a day, and a row takes 9 bytes or more.
  CHECK(must(sql().integer("SELECT max(length(packed)) FROM evidence")) < 4 * 3 * 4 * 12);
}

TEST_CASE_METHOD(RetentionFixture, "many rows are rolled up into blobs by offset, from which any code's can be read") {
  constexpr std::uint64_t kPlaces = 1 << 20;
  for (int i = 0; i < 6; ++i) add(random_batch(random_, kMidnight + 10s * i, 30'000, kPlaces, 1, false));
  must(sql().run("UPDATE evidence SET series = 1"));
  // As an older version stored them.
  must(sql().run("UPDATE evidence SET first_offset = 0, last_offset = 9223372036854775807 WHERE time_window = 2"));
  const std::vector<EvidenceGroup> before = rows();
  const auto check_parts = [&] {
    for (int round = 0; round < 5; ++round) {
      const FileOffset start = before.at(0).ranges.at(random_() % before[0].ranges.size()).start;
      const CodePart part{build(1).identity, {{start, start + 1 + (random_() % 3000)}}};
      EvidenceGroup expected = before[0];
      std::erase_if(expected.branches, [&](const BranchRow& row) { return !part.holds(row.from.offset); });
      std::erase_if(expected.ranges, [&](const RangeRow& row) { return !part.holds(row.start); });
      std::erase_if(expected.ticks, [&](const TickRow& row) { return !part.holds(row.at.offset); });
      const EvidenceGroup found = must(reader()->evidence_in({}, part, EvidenceDetail::Everything)).groups.at(0);
      CHECK((found.ranges == expected.ranges && found.ticks == expected.ticks));
      CHECK(found.branches.size() == expected.branches.size());
    }
  };
  check_parts();
  run_until_done(kMidnight + days(3));
  CHECK((rows() == before));
  check_parts();
  CHECK(count("evidence WHERE kind = 'ranges'") > 40);
  CHECK(count("evidence WHERE kind = 'ranges' AND 500000 BETWEEN first_offset AND last_offset") <= 2);
}

TEST_CASE_METHOD(RetentionFixture, "after a roll-up, a repeated batch is still recognised") {
  for (const int sequence : {0, 1, 2, 4, 5}) {
    must(store_.add_batch(daemon_run(), sequence, random_batch(random_, kMidnight + 10s * sequence)));
  }
  run_until_done(kMidnight + days(3));
  CHECK(count("batches") == 2);
  for (int sequence = 0; sequence < 7; ++sequence) {
    CHECK(must(store_.add_batch(daemon_run(), sequence, {})) == (sequence == 3 || sequence == 6));
  }
}

TEST_CASE_METHOD(RetentionFixture, "days are local, and the flush that spans midnight does not join two") {
  set_zone("IST-5:30");
  const Timestamp midnight = kMidnight - 5h - 30min;
  for (const Nanoseconds offset : {Nanoseconds(-2h), Nanoseconds(-7s), Nanoseconds(3s), Nanoseconds(23h)}) {
    add_at(midnight + offset);
  }
  const auto after = rows({.since = midnight + 3s});
  run_until_done(midnight + days(5));
  CHECK(count("windows") == 2);
  CHECK(rows({.since = midnight}) == after);
}

TEST_CASE_METHOD(RetentionFixture, "a large roll-up takes several steps, and damaged rows do not block it") {
  for (int i = 0; i < 12; ++i) add(random_batch(random_, kMidnight + 10s * i, 20'000, 1U << 30));
  const auto before = rows();
  run_until_done(kMidnight + days(3));
  CHECK(steps_ > 4);
  CHECK((rows() == before));

  add_at(kMidnight + 1h);
  must(sql().run("UPDATE evidence SET packed = x'00' WHERE rowid = (SELECT max(rowid) FROM evidence)"));
  must(sql().run("UPDATE stacks SET packed = x'00' WHERE id = (SELECT max(id) FROM stacks)"));
  CHECK(run_until_done(kMidnight + days(3)) == Retention::Progress::Done);
  CHECK(count("windows") == 1);
  CHECK(count("evidence WHERE packed = x'00'") == 1);
  CHECK(count("stacks WHERE packed = x'00'") == 1);
}

TEST_CASE_METHOD(RetentionFixture, "a roll-up folds too many distinct stacks, in steps, and keeps their totals") {
  Tally written;
  for (int i = 0; i < 30; ++i) {
    Batch batch = random_batch(random_, kMidnight + 10s * i, 1, 4, 1, true);
    StackAccumulator stacks;
    for (int left = 1000; left > 0; --left, written += {.count = 1, .weight = 4}) {
      std::vector<CodeLocation> code(10);
      for (CodeLocation& at : code) at.offset = FileOffset{random_() % 999};
      stacks.add(stacks.stack("main", false, code), 1, 4);
    }
    batch.evidence.groups[0].stacks = stacks.take();
    batch.evidence.groups[0].labels.clear();
    add(batch);
  }
  REQUIRE(must(retention_.step({}, kMidnight + days(3))) == Retention::Progress::More);
  CHECK(count("stacks") > 1);
  run_until_done(kMidnight + days(3));
  CHECK(count("stacks") == 1);
  const StackTree tree = must(reader()->stacks({})).groups.at(0).stacks;
  CHECK(tree.frames.size() <= rolled_up_frame_limit(written.count));
  CHECK(tree.frames.size() > rolled_up_frame_limit(written.count) / 2);
  Tally read;
  for (const StackFrame& frame : tree.frames) read += {.count = frame.count, .weight = frame.weight};
  CHECK(read == written);
}

TEST_CASE_METHOD(RetentionFixture, "a build that is only a caller is kept as long as its stacks are") {
  add(batch_with_caller(build(7), kMidnight));
  add(batch_with_caller(build(8), kMidnight + days(20)));
  must(store_.add_code(build(8), 1, {.compressed = {1}}));
  run_until_done(kMidnight + days(31));
  CHECK(count("modules WHERE identity = 'build-id:7'") == 0);
  CHECK(count("code") == 1);
  CHECK(must(reader()->stacks({})).modules == std::vector{build(1), build(8)});
}

TEST_CASE_METHOD(RetentionFixture, "a named function goes with the last window that uses it") {
  const auto use = [&](std::uint64_t number, Timestamp start, const RunName& run = daemon_run()) {
    const NamedFunction function = named_function(number);
    const TickRow tick{.at = {module_index(0), function.start}, .tally = {1, 1, 1}};
    add({{start, start + 10s}, {{jit_module()}, {{.ticks = {tick}}}, {{module_index(0), {function}}}}}, run);
  };
  const auto names = [&](const Selection& selection = {}) {
    std::set<std::string> all;
    for (const NamedFunction& each : must(reader()->named_functions(selection, jit_module().identity)))
      all.insert(each.name);
    return fmt::format("{}", fmt::join(all, ", "));
  };
  use(1, kMidnight - days(99), {"old", "import", "host"});
  for (const int number : {1, 2, 3}) use(number, kMidnight);
  use(3, kMidnight + 22h);
  use(3, kMidnight + days(20));
  use(3, kMidnight);  // the clock ran backwards
  run_until_done(kMidnight + days(29));
  CHECK(names() == "function 1, function 2, function 3");
  // By now the first day is one window, which a selection of its evening takes whole.
  CHECK(names({.since = kMidnight + 20h}) == names());
  CHECK(names({.since = kMidnight + days(2)}) == "function 1, function 3");
  run_until_done(kMidnight + days(31));
  CHECK(names() == "function 1, function 3");
  run_until_done(kMidnight + days(51));
  CHECK(names() == "function 1");
}

TEST_CASE_METHOD(RetentionFixture, "old windows go, with the builds, series and runs that only they used") {
  for (const int number : {2, 3}) {
    Batch batch = random_batch(random_, kMidnight, 5, 4, number);
    batch.evidence.groups[0].labels = {{"command", "gone"}};
    add(batch, daemon_run("old"));
    must(store_.add_code(build(number), 1, {.compressed = {1}}));
    const std::int64_t module = must(store_.module_id(build(number)));
    must(store_lines(sql(), module, {.compressed = {1}}));
    must(store_debug_chunk(sql(), module, 1, {.compressed = {1}}));
  }
  add_at(kMidnight + days(20));
  in_use_ = build(3).identity;

  run_until_done(std::nullopt);
  CHECK(count("windows") == 3);
  run_until_done(kMidnight + days(29));
  CHECK(totals().kept == 30);
  run_until_done(kMidnight + days(31));
  CHECK(totals().kept == 10);
  CHECK(count("modules WHERE identity = 'build-id:2'") == 0);
  CHECK(count("modules WHERE kind = 'file'") == 3);
  for (const char* table : {"code", "source_lines", "debug_sections"}) CHECK(count(table) == 1);
  CHECK(count("series") == 1);
  CHECK(count("runs") == 1);
}

TEST_CASE_METHOD(RetentionFixture, "over the size limit what was written first goes, and the file shrinks") {
  // The clock runs backwards.
  for (int i = 0; i < 40; ++i) add(random_batch(random_, kMidnight - 10s * i, 2000, 1U << 30));
  const auto latest = rows({.until = kMidnight - 300s});
  const RetentionPolicy policy{.max_bytes = 2'000'000};
  REQUIRE(must(sql().file_state()).bytes > policy.max_bytes);
  CHECK(run_until_done(std::nullopt, policy) == Retention::Progress::Done);
  must(sql().script("PRAGMA wal_checkpoint(TRUNCATE)"));
  CHECK(std::filesystem::file_size(sql().path()) < policy.max_bytes);
  CHECK(std::filesystem::file_size(sql().path()) > policy.max_bytes * 3 / 4);
  CHECK((rows({.until = kMidnight - 300s}) == latest));

  CHECK(run_until_done(std::nullopt, {.max_bytes = 1}) == Retention::Progress::OverSize);
  CHECK(count("windows") == 1);
}

TEST_CASE_METHOD(RetentionFixture, "over the size limit the oldest hours join their day before anything is deleted") {
  for (int hour = 0; hour < 20; ++hour) add(random_batch(random_, kMidnight + 1h * hour, 8000, 100));
  run_until_done(kMidnight + 22h);
  REQUIRE(count("windows WHERE level = 2") == 20);
  const auto before = rows();
  const auto last_hours = rows({.since = kMidnight + 18h});
  const RetentionPolicy policy{.max_bytes = must(sql().file_state()).bytes * 3 / 4};
  CHECK(run_until_done(kMidnight + 22h, policy) == Retention::Progress::Done);
  CHECK(must(sql().file_state()).bytes < policy.max_bytes);
  CHECK(count("windows WHERE level = 3") == 1);
  CHECK((rows() == before));
  CHECK((rows({.since = kMidnight + 18h}) == last_hours));
}

TEST_CASE_METHOD(RetentionFixture, "what waits to be shipped is neither rolled up nor deleted for its age") {
  add(random_batch(random_, kMidnight, 5, 4, 2));
  must(sql().script("INSERT INTO shipping (id) VALUES (1); INSERT INTO outbox_code SELECT id FROM modules"));
  for (int i = 1; i <= 3; ++i) add_at(kMidnight + 10s * i);
  run_until_done(kMidnight + days(3));
  CHECK(count("windows WHERE level = 0") == 3);
  CHECK(count("windows WHERE level = 3") == 1);
  run_until_done(kMidnight + days(99));
  CHECK(totals().kept == 30);
  CHECK(count("modules WHERE identity = 'build-id:2'") == 1);

  must(sql().script("DELETE FROM unshipped; DELETE FROM outbox_code"));
  run_until_done(kMidnight + days(99));
  CHECK(count("windows") + count("modules") == 0);
}

TEST_CASE_METHOD(RetentionFixture,
                 "in a long outage the size limit holds, and the lost samples are counted and logged") {
  const CapturedLog log;
  const RetentionPolicy policy{.max_bytes = 1'000'000};
  for (int i = 0; i < 40; ++i) {
    if (i == 4)
      must(sql().script("INSERT INTO shipping (id) VALUES (1); INSERT INTO outbox_code SELECT id FROM modules"));
    add(random_batch(random_, kMidnight + 10s * i, 2000, 1U << 30, i == 0 ? 2 : 1));
    CHECK(run_until_done(kMidnight + 10s * i, policy) == Retention::Progress::Done);
    CHECK(must(sql().file_state()).bytes <= policy.max_bytes);
    CHECK((count("shipping WHERE lost > 0") == 0 || count("windows") == count("unshipped")));
  }
  const std::int64_t lost = must(sql().integer("SELECT lost FROM shipping"));
  CHECK(lost > 0);
  CHECK(lost + totals().kept == 360);
  CHECK(count("modules WHERE identity = 'build-id:2'") == 0);
  CHECK_THAT(log.text(), Catch::Matches(".*code of an old build.*\n.*oldest samples are deleted.*\n"));
}

TEST_CASE_METHOD(RetentionFixture, "what record and import stored is left alone") {
  for (const char* program : {"record", "import", "record"}) {
    add(random_batch(random_, kMidnight), {program, program, "host"});
  }
  const auto before = rows();
  CHECK(run_until_done(kMidnight + days(99), {.max_bytes = 1}) == Retention::Progress::OverSize);
  CHECK(count("windows WHERE level = 0") == 3);
  CHECK(rows() == before);
}

}  // namespace
}  // namespace cfgprof::test
