#pragma once

#include "base/progress.h"
#include "model/profile/diff.h"
#include "query/diff/diff_sides.h"

namespace cfgprof {

/// Finds the functions, blocks and branches that differ between two selections by more than sampling noise.
Result<Diff> compare(const SideQuery& before, const SideQuery& after, const Progress& progress);

}  // namespace cfgprof
