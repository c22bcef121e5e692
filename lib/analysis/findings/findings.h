#pragma once

#include <vector>

#include "model/profile/profile.h"

namespace cfgprof {

/// The notable branches, calls and loops in a function's hot code: costliest first, and at most three of a kind.
/// Findings need observed outcomes, so a static estimate has none. Uses `calls` and `source` if they are filled in.
std::vector<Finding> findings_of(const FunctionProfile& function);

}  // namespace cfgprof
