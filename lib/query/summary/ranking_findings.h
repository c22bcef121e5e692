#pragma once

#include "base/progress.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// Adds findings to the hottest few functions of a ranking. A function that cannot be analysed gets none.
Result<> add_findings(const Catalogue& catalogue, Ranking& ranking, const Progress& progress);

}  // namespace cfgprof
