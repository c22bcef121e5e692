#pragma once

#include <vector>

#include "model/profile/profile.h"

namespace cfgprof {

/// What stands out in a function's hot code, weightiest first, and at most three of a kind. All of it rests on outcomes
/// that were seen, so a static estimate has none. It draws on `calls` and `source` where they are filled.
std::vector<Finding> findings_of(const FunctionProfile& function);

}  // namespace cfgprof
