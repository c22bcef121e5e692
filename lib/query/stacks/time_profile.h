#pragma once

#include "base/progress.h"
#include "model/profile/stacks/time_profile.h"
#include "query/stacks/selected_stacks.h"

namespace cfgprof {

/// The parts of a `TimeProfile` to read.
struct TimeProfileParts {
  bool ticks = true;           // the samples and cost of each address
  bool source = true;          // source positions, where DWARF is found
  bool other_binaries = true;  // the names of the frames that are outside `--binary`
  bool warnings = true;        // of the builds whose code cannot be read
};

/// The time at each sampled address of every selected build, and the stacks that pass through those builds. It is empty
/// if there are no samples.
Result<TimeProfile> load_time_profile(const Catalogue& catalogue, const Progress& progress,
                                      TimeProfileParts parts = {});

/// Likewise, for stacks that have been selected already.
Result<TimeProfile> time_profile_of(const Catalogue& catalogue, SelectedStacks selected, const Progress& progress,
                                    TimeProfileParts parts);

}  // namespace cfgprof
