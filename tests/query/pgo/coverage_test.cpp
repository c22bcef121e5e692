#include "query/pgo/coverage.h"

#include "storage/sqlite/sqlite_writer.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

using Catch::Contains;

TEST_CASE("an export's coverage is a share of the programs' time, and too little of it warns or fails") {
  // The timer sampled a program for half of the time. The other half was in the kernel.
  const TempDir folder;
  Batch batch{.window = {Timestamp(std::chrono::seconds(1)), Timestamp(std::chrono::seconds(2))}};
  batch.evidence.modules = {{identity_from_build_id("aaa1"), "/w/app", "aaa1"}, kernel_module()};
  batch.evidence.groups = {{.source = {.kind = SourceKind::Timer, .event = "cpu-clock"},
                            .ticks = {{.at = {module_index(0), FileOffset{0}}, .tally = {200, 200, 1e9}},
                                      {.at = {module_index(1), FileOffset{0}}, .tally = {200, 200, 1e9}}}}};
  must(must(SqliteWriter::open(folder / "db")).add_batch({"run", "record", "host"}, 0, batch));
  const Catalogue catalogue = must(Catalogue::open({.database = folder / "db"}));
  const auto warning = [&](const Coverage& coverage) {
    return must(judge_coverage(catalogue, coverage, std::nullopt)).warning.value_or("");
  };

  const Coverage good{.samples = 200, .measured_share = 0.4};
  CHECK(must(judge_coverage(catalogue, good, 0.8)).summary == "200 samples; 80.0% of the hot code is measured");
  CHECK_THAT(error_of(judge_coverage(catalogue, good, 0.81)), Contains("--min-measured asks for 81.0%"));
  CHECK(warning(good).empty());

  CHECK_THAT(warning({.samples = 99, .measured_share = 0.4}), Contains("too little"));
  CHECK_THAT(warning({.samples = 200, .measured_share = 0.2}), Contains("the timer sees few branches"));
  CHECK_THAT(warning({.samples = 200, .measured_share = 0.2, .has_branches = false}), Contains("record for longer"));
  CHECK(warning({.samples = 200, .measured_share = 0.2, .other_versions_share = 0.25}).empty());
}

}  // namespace
}  // namespace cfgprof::test
