#pragma once

#include "collect/sources/sample_source.h"

namespace cfgprof {

/// The look-ahead source: a timer whose ticks also compute the branches that the thread is about to take.
SourceFactory lookahead_source();

}  // namespace cfgprof
