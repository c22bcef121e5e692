#pragma once

#include "base/progress.h"
#include "model/profile/call_profile.h"
#include "model/profile/stacks/breakdown.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// Lists the `limit` hottest functions of all selected builds, or all functions if `limit` is 0.
Result<Ranking> rank_functions(const Catalogue& catalogue, std::size_t limit, const Progress& progress,
                               Inclusion inclusion = Inclusion::None);

/// What the explorer page opens with.
struct ExplorerStart {
  Ranking ranking;  // of all functions; empty if there are no samples
  FunctionName first;
};

/// The first function is the one called `name`, or else the hottest.
Result<ExplorerStart> explorer_start(const Catalogue& catalogue, const std::optional<std::string>& name,
                                     const Progress& progress);

}  // namespace cfgprof
