#pragma once

#include "model/evidence/raw_branch.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// Those of every selected build, from all sources.
Result<RawBranches> raw_branches(const Catalogue& catalogue);

}  // namespace cfgprof
