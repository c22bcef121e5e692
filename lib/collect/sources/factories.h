#pragma once

#include "collect/sources/sample_source.h"

namespace cfgprof {

/// The hardware source: samples taken branches, each sample with the CPU's record of the last few (LBR, BRS or BRBE).
SourceFactory hardware_source();
/// The counter source: samples retired branches with the condition flags, for a PMU that has no branch records.
SourceFactory counter_source();
/// The look-ahead source: a timer whose ticks also compute the branches that the thread is about to take.
SourceFactory lookahead_source();
/// The timer source: samples the instruction address and the condition flags on a clock that runs while the target
/// does.
SourceFactory timer_source();

}  // namespace cfgprof
