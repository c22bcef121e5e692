#pragma once

#include "collect/perf/processor.h"
#include "collect/process/system_files.h"

namespace cfgprof {

/// From /proc/cpuinfo and /sys/bus/event_source.
Processor read_processor(const SystemFiles& system);

}  // namespace cfgprof
