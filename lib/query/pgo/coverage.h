#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// The share of the selection's time from which an export warns that it lacks some code.
constexpr double kMinShareForWarning = 0.01;

/// How much of the selection an exported profile rests on. The shares are of the selection's time.
struct Coverage {
  std::uint64_t samples = 0;
  double measured_share = 0;        // in code whose counts were measured, not just estimated
  double other_versions_share = 0;  // in builds that were left out in favour of another build of the same file
  bool has_branches = true;         // whether the format holds branch counts at all
};

/// The result of an export: a profile, and its coverage.
template <typename Profile>
struct Exported {
  Profile profile;
  Coverage coverage;
};

/// Whether most of the build's time was sampled by a source that sees branches.
bool is_mostly_traced(const Catalogue& catalogue, const StoredBuild& build);

/// What to tell the user once the profile is written.
struct CoverageVerdict {
  std::string summary;
  std::optional<std::string> warning;  // if there is too little evidence to optimise by
};

/// Fails if the measured share of the selected programs' time is below `min_measured`.
Result<CoverageVerdict> judge_coverage(const Catalogue& catalogue, const Coverage& coverage,
                                       std::optional<double> min_measured);

}  // namespace cfgprof
