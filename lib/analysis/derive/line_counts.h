#pragma once

#include <vector>

#include "model/profile/profile.h"

namespace cfgprof {

/// The source lines that have code in the function, without their text, in the order of `FunctionProfile::lines`. A
/// line counts as its hottest instruction does, and the inlined copies of a line add up.
std::vector<SourceLine> count_lines(const FunctionProfile& function);

}  // namespace cfgprof
