#pragma once

#include "base/progress.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// Adds the findings of the hottest few functions, and of those that make the costliest calls, whether the ranking
/// lists them or not. A function that cannot be analysed gets none.
Result<> add_findings(const Catalogue& catalogue, Ranking& ranking, const Progress& progress);

}  // namespace cfgprof
