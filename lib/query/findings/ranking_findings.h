#pragma once

#include "base/progress.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// Adds the findings of the hottest few functions of a ranking, and of those that make its costliest calls. A function
/// that cannot be analysed gets none.
Result<> add_findings(const Catalogue& catalogue, Ranking& ranking, const Progress& progress);

}  // namespace cfgprof
