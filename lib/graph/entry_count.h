#pragma once

#include <algorithm>

#include "model/profile/profile.h"

namespace cfgprof {

/// How often a function that ran was called, for exports. Their readers take 0 to mean that it never runs.
inline Frequency entry_count(const FunctionProfile& function) { return std::max(function.entries, Frequency(1)); }

}  // namespace cfgprof
