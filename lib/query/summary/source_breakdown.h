#pragma once

#include <vector>

#include "base/progress.h"
#include "model/profile/stacks/breakdown.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// A row for each line, or for each function of the source, in no order. Code without debug information gets a row for
/// each compiled function. Fails if there is no debug information at all.
Result<std::vector<BreakdownRow>> rows_by_source(const Catalogue& catalogue, Grouping grouping, Inclusion inclusion,
                                                 const Progress& progress);

}  // namespace cfgprof
