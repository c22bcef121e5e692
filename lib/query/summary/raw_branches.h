#pragma once

#include "model/evidence/raw_branch.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// The taken branches within each selected build, as sampled and summed over all sources, for `export --format
/// evidence`.
Result<RawBranches> raw_branches(const Catalogue& catalogue);

}  // namespace cfgprof
