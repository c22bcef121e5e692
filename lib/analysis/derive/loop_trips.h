#pragma once

#include <vector>

#include "model/profile/profile.h"

namespace cfgprof {

/// The iterations for each entry, of the loops whose exits were measured and that mostly repeat.
std::vector<LoopTrips> trips_of_loops(const FunctionProfile& function);

}  // namespace cfgprof
