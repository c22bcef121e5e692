#pragma once

#include <cstdint>

#include "model/profile/profile.h"

namespace cfgprof {

/// The prior leaves a small count on code that was never seen, but optimisers move code aside only if its count is 0.
/// Where traces watched the function, this sets the counts of all that they did not see to 0.
void clear_unseen_code(FunctionProfile& function);

/// With as many, a function's time is known to within a third.
constexpr std::uint64_t kSamplesOfMeasuredFunction = 10;

/// How much of a function's counts rests on measurement, from 0 to 1: by the executions of the jumps that choose
/// between ways, or by its samples if it has none.
double measured_part(const FunctionProfile& function);

}  // namespace cfgprof
