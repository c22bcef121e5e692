#include "storage/sqlite/function_sums.h"

#include <random>

#include "analysis/recover/functions/likely_functions.h"
#include "base/bytes/compression.h"
#include "model/code/function_ranges.h"
#include "model/evidence/row_accumulator.h"
#include "query/summary/ranking.h"
#include "storage/rows/code_chunks.h"
#include "storage/sqlite/sqlite_writer.h"
#include "storage/sqlite/upkeep/retention.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

std::map<std::string, std::uint64_t> samples_by_function(const std::string& database, const Labels& labels = {}) {
  const Catalogue catalogue = must(Catalogue::open({.database = database, .selection = {.labels = labels}}));
  const Ranking ranking = must(rank_functions(catalogue, 0, [](auto...) {}));
  std::map<std::string, std::uint64_t> samples;
  for (const HotFunction& row : ranking.functions) samples[row.name] += row.samples;
  return samples;
}

EvidenceGroup random_samples(std::mt19937_64& random, const LoadSegment& code, const std::string& unit) {
  RowAccumulator rows;
  for (int i = 0; i < 5000; ++i)
    rows.add(TickRow{.at = {module_index(0), code.offset + (random() % code.size)}, .tally = {1, 1, 8}});
  return rows.take({.event = "cpu-clock"}, {{"unit", unit}});
}

TEST_CASE("a short ranking is the start of the whole one") {
  const ElfImage image = must(ElfImage::open("/usr/bin/perl"));  // stripped, and with cold parts
  const LoadSegment code = *std::ranges::find(image.segments(), true, &LoadSegment::executable);
  const TempDir folder;
  SqliteWriter store = must(SqliteWriter::open(folder / "db"));
  std::mt19937_64 random(1);      // NOLINT(bugprone-random-generator-seed)
  LoadSegment cold_parts = code;  // GCC puts them first
  cold_parts.size /= 50;
  const Evidence evidence{{image.module()},
                          {random_samples(random, code, "a"), random_samples(random, cold_parts, "b")}};
  must(store.add_batch({"run", "record", "host"}, 0, {.evidence = evidence}));

  const Catalogue catalogue = must(Catalogue::open({.database = folder / "db", .binary = "/usr/bin/perl"}));
  const auto first = [&](std::size_t limit, std::size_t count) {
    std::vector<std::pair<std::string, std::uint64_t>> rows;
    for (const HotFunction& row : must(rank_functions(catalogue, limit, [](auto...) {})).functions)
      rows.emplace_back(row.name, row.samples);
    REQUIRE(rows.size() >= count);
    rows.resize(count);
    return rows;
  };
  for (const std::size_t count : {1, 2, 25, 300}) CHECK(first(count, count) == first(0, count));
}

TEST_CASE("a roll-up's sums by function change no ranking, even if its ranges are wrong") {
  using namespace std::chrono_literals;
  const ElfImage image = must(ElfImage::open("/usr/bin/gzip"));
  const LoadSegment code = *std::ranges::find(image.segments(), true, &LoadSegment::executable);
  const TempDir folder;
  SqliteWriter store = must(SqliteWriter::open(folder / "db"));
  REQUIRE(image.file_size() <= CodeChunk::kMaxBytes);
  must(store.add_code(image.module(), image.file_size(), {FileOffset{0}, compress(image.bytes())}));
  must(store.complete_code(image.module(), image.file_size()));

  FunctionRangeWriter arbitrary;
  for (std::uint64_t at = 0; at < code.size; at += 200) arbitrary.add({code.offset + at, code.offset + at + 150});
  const bool has_true_ranges = GENERATE(true, false);
  must(add_function_ranges(store.connection(), image.module(),
                           has_true_ranges ? list_likely_functions(image) : arbitrary.take()));

  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  const Timestamp start{1'769'817'600s};
  for (int flush = 0; flush < 4; ++flush) {
    Evidence evidence{{image.module()}};
    for (const char* unit : {"a", "b", "c", "d"}) evidence.groups.push_back(random_samples(random, code, unit));
    evidence.groups.back().source.event = "task-clock";
    // The last stays a flush.
    const Timestamp time = start + (flush < 3 ? flush * 10s : 30min);
    must(store.add_batch({"run", "cfgprofd", "host"}, flush, {.window = {time, time + 10s}, .evidence = evidence}));
  }
  const auto before = samples_by_function(folder / "db");
  const auto of_one_unit = samples_by_function(folder / "db", {{"unit", "b"}});
  CHECK(before.size() > 100);

  Retention retention(store.connection(), [](const std::string& /*identity*/) { return false; });
  while (must(retention.step({}, start + 31min)) == Retention::Progress::More) continue;
  CHECK(must(store.connection().integer("SELECT count(by_function) FROM evidence")) >= 2);
  CHECK(must(store.connection().integer("SELECT count(DISTINCT series) FROM window_sums")) == 2);
  CHECK(samples_by_function(folder / "db") == before);
  CHECK(samples_by_function(folder / "db", {{"unit", "b"}}) == of_one_unit);

  SECTION("a window's sums go with any of its samples") {
    must(store.connection().run(
        "DELETE FROM evidence WHERE series NOT IN (SELECT series FROM series_labels WHERE value = 'b')"));
    CHECK(samples_by_function(folder / "db") == of_one_unit);
  }
  SECTION("with true ranges, the rows that were summed are not even read") {
    must(store.connection().run("UPDATE evidence SET packed = x'00' WHERE by_function NOT NULL"));
    const Result<Ranking> ranking =
        rank_functions(must(Catalogue::open({.database = folder / "db"})), 0, [](auto...) {});
    CHECK(ranking.has_value() == has_true_ranges);
  }
}

}  // namespace
}  // namespace cfgprof::test
