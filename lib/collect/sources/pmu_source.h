#pragma once

#include "collect/sources/sample_source.h"

namespace cfgprof {

/// Samples taken branches, each sample with the CPU's record of the last few.
SourceFactory hardware_source();
/// Samples retired branches with the condition flags, for a PMU that has no branch records.
SourceFactory counter_source();

}  // namespace cfgprof
