#pragma once

#include <optional>
#include <vector>

#include "collect/sources/sample_source.h"

namespace cfgprof {

/// Everything that the collector uses of the machine, so that tests can replace any part of it.
struct Host {
  PerfKernel& kernel;
  SystemFiles system;
  std::vector<SourceFactory> sources;         // best first
  std::optional<Nanoseconds> interrupt_cost;  // empty: measure it
  Processor processor;

  static Host real();
};

/// Describes a machine's CPU, from /proc/cpuinfo and /sys/bus/event_source.
Processor read_processor(const SystemFiles& system);

}  // namespace cfgprof
