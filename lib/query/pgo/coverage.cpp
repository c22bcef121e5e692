#include "query/pgo/coverage.h"

#include <algorithm>

#include "analysis/infer/module_evidence.h"
#include "base/number_text.h"

namespace cfgprof {
namespace {

// Below either of these, an optimiser's choices would be down to chance.
constexpr double kMinReliableShare = 0.5;
constexpr std::uint64_t kMinReliableSamples = 100;

/// The time in the selected programs' code, whether or not a format can hold it, as shares of the selection's time.
struct ProgramTime {
  double whole = 0;
  double anonymous = 0;
  double compiled = 0;  // by a JIT that named it
  double untraced = 0;
};

ProgramTime program_time_in(const Catalogue& catalogue) {
  ProgramTime time;
  for (const StoredBuild& build : catalogue.sampled_builds()) {
    if (is_time_only(build.summary.module)) continue;
    const double share = catalogue.share_of(build);
    time.whole += share;
    if (build.summary.module.kind == ModuleKind::Anonymous) time.anonymous += share;
    if (build.summary.module.kind == ModuleKind::Jit) time.compiled += share;
    if (!is_mostly_traced(catalogue, build)) time.untraced += share;
  }
  return time;
}

std::string remedy_for(const ProgramTime& time, bool has_branches) {
  constexpr double kMinAnonymousPart = 0.2;
  if (const double part = share_of(time.anonymous, time.whole); part >= kMinAnonymousPart) {
    return percent(part) +
           " of it is anonymous code, such as a JIT's, which has no functions; --binary selects one file";
  }
  if (const double part = share_of(time.compiled, time.whole); has_branches && part >= kMinAnonymousPart) {
    return percent(part) + " of it is code that a JIT compiled, which no file holds; --binary selects one file";
  }
  return has_branches && time.untraced > time.whole / 2
             ? "the timer sees few branches, so record with another source (`cfgprof status`), or for much longer"
             : "record for longer, or select a longer time or more hosts";
}

}  // namespace

bool is_mostly_traced(const Catalogue& catalogue, const StoredBuild& build) {
  double traced = 0;
  for (const auto& [source, weight] : build.exposures) {
    if (gives_traces(source)) traced += catalogue.share_of(source, weight);
  }
  return traced > catalogue.share_of(build) / 2;
}

Result<CoverageVerdict> judge_coverage(const Catalogue& catalogue, const Coverage& coverage,
                                       std::optional<double> min_measured) {
  constexpr double kRoundingError = 1e-9;
  const ProgramTime time = program_time_in(catalogue);
  const double measured = std::min(share_of(coverage.measured_share, time.whole - coverage.other_versions_share), 1.0);
  const std::string remedy = remedy_for(time, coverage.has_branches);
  CoverageVerdict verdict{
      fmt::format("{}; {} of the hot code is measured", counted(coverage.samples, "sample"), percent(measured))};
  if (min_measured && measured < *min_measured - kRoundingError) {
    return fail("{}, but --min-measured asks for {}; {}", verdict.summary, percent(*min_measured), remedy);
  }
  if (measured < kMinReliableShare || coverage.samples < kMinReliableSamples) {
    verdict.warning = "that is too little to rely on; " + remedy;
  }
  return verdict;
}

}  // namespace cfgprof
