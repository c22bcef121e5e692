#pragma once

#include "collect/sources/sample_source.h"

namespace cfgprof {

/// The timer source: samples the instruction address and the condition flags on a clock that runs while the target
/// does.
SourceFactory timer_source();

}  // namespace cfgprof
