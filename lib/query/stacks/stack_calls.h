#pragma once

#include "model/profile/stacks/stack_calls.h"
#include "model/profile/stacks/time_profile.h"

namespace cfgprof {

/// The compiled functions and the calls in a profile's stacks. It is empty if no sample was taken with a stack.
StackCalls stack_calls_of(const TimeProfile& profile);

}  // namespace cfgprof
