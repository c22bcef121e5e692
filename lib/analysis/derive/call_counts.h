#pragma once

#include <vector>

#include "model/profile/profile.h"

namespace cfgprof {

/// The function's calls and tail calls, each with its count but no targets. `is_indirect` goes by the instruction
/// alone.
std::vector<CallProfile> count_calls(const FunctionProfile& function);

/// Merges the targets that are the same function, and sorts them by falling share. On entry, `share` may have any
/// scale. On return the shares sum to 1, and each target has its part of the call's count and interval.
void share_out(CallProfile& call);

}  // namespace cfgprof
