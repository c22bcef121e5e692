#pragma once

#include "analysis/infer/flow_profile.h"

namespace cfgprof {

/// Widens the intervals of a jump whose one side takes nearly all the time around it. The program may have had phases
/// in which the jump went the other way very often, and which were too cheap for a tick to fall in them.
void allow_for_hidden_phases(const FlowBasis& basis, FunctionProfile& profile);

}  // namespace cfgprof
