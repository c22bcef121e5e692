#pragma once

#include <cstdint>

#include "model/profile/profile.h"

namespace cfgprof {

/// Sets to 0 the counts of code that was not observed, and is not on the likeliest path to or from observed code. Use
/// it on traced functions: the prior leaves small counts everywhere, but compilers treat only 0 as cold.
void clear_unseen_code(FunctionProfile& function);

/// With this many samples, a function's time has a standard error of about a third.
constexpr std::uint64_t kSamplesOfMeasuredFunction = 10;

/// The share of a function's branch executions that are at measured jumps, from 0 to 1. A function with no branches
/// gives 1 if it has enough samples, and otherwise 0.
double measured_part(const FunctionProfile& function);

}  // namespace cfgprof
