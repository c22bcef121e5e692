#pragma once

#include <optional>
#include <vector>

#include "analysis/findings/time_in_function.h"
#include "model/profile/profile.h"

namespace cfgprof {

// Each finds candidates of any size, and leaves their counts, shares and lines to `findings_of`.
// docs/internals/findings.md gives the reasons for the constants.

std::vector<Finding> find_mispredictions(const FunctionProfile& function, const TimeInFunction& time);
/// The time after a mispredicted jump is no wait for memory, so `jumps` are those of `find_mispredictions`.
std::vector<Finding> find_memory_waits(const FunctionProfile& function, const TimeInFunction& time,
                                       const std::vector<Finding>& jumps);
/// A load with so much of all the time that it is worth naming, even if it does not seem slow. Look-ahead counts a loop
/// of independent cache misses too high, and so takes each for quick.
std::optional<Finding> find_busiest_load(const FunctionProfile& function, const TimeInFunction& time);
std::vector<Finding> find_costly_calls(const FunctionProfile& function, const TimeInFunction& time);

double seconds_in_block(const Cfg& cfg, const TimeInFunction& time, BlockId block);

}  // namespace cfgprof
