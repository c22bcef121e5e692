#pragma once

#include <vector>

#include "model/profile/profile.h"

namespace cfgprof {

/// The function's calls and its jumps out, each with its count but no targets. `is_indirect` is as the instruction
/// looks.
std::vector<CallProfile> count_calls(const FunctionProfile& function);

/// Joins the targets that are the same function, puts the likeliest first, and turns their `share`, which may be on any
/// scale, into shares of 1 and of the call's count.
void share_out(CallProfile& call);

}  // namespace cfgprof
