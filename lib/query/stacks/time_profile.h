#pragma once

#include "base/progress.h"
#include "model/profile/time_profile.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// The parts of a `TimeProfile` to read. Each has its cost.
struct TimeProfileParts {
  bool ticks = true;   // the samples and cost of each address
  bool stacks = true;  // the stacks, and the addresses of their frames
  bool source = true;  // source positions, where DWARF is found
};

/// The time at each sampled address of every selected build, and the stacks that pass through those builds. It is empty
/// if there are no samples.
Result<TimeProfile> load_time_profile(const Catalogue& catalogue, const Progress& progress,
                                      TimeProfileParts parts = {});

}  // namespace cfgprof
