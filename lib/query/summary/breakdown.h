#pragma once

#include <string>

#include "base/progress.h"
#include "model/profile/stacks/breakdown.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// Sums the selection's time by "inlined", "line", "binary", "thread" or a label's key, and lists the `limit` hottest
/// rows, or all if `limit` is 0.
Result<Breakdown> break_down(const Catalogue& catalogue, const std::string& by, Inclusion inclusion, std::size_t limit,
                             const Progress& progress);

}  // namespace cfgprof
