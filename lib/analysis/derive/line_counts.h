#pragma once

#include <vector>

#include "model/profile/profile.h"

namespace cfgprof {

/// The source lines that have code in the function, without their text, in the order of `FunctionProfile::lines`. A
/// line's count is that of its hottest instruction, summed over the line's inlined copies.
std::vector<SourceLine> count_lines(const FunctionProfile& function);

}  // namespace cfgprof
