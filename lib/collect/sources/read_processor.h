#pragma once

#include "collect/perf/processor.h"
#include "collect/process/system_files.h"

namespace cfgprof {

/// Describes this machine's CPU, from /proc/cpuinfo and /sys/bus/event_source.
Processor read_processor(const SystemFiles& system);

}  // namespace cfgprof
