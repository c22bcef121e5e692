#pragma once

#include "collect/system_files.h"
#include "perf/processor.h"

namespace cfgprof {

/// From /proc/cpuinfo and /sys/bus/event_source.
Processor read_processor(const SystemFiles& system);

}  // namespace cfgprof
