#pragma once

#include "model/raw_branch.h"
#include "pipeline/catalogue.h"

namespace cfgprof {

/// Those of every selected build, from all sources.
Result<RawBranches> raw_branches(const Catalogue& catalogue);

}  // namespace cfgprof
