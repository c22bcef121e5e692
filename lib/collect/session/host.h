#pragma once

#include <optional>
#include <vector>

#include "collect/session/collector.h"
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

Result<int> collect(const Host& host, const CollectOptions& options, BatchSink& sink);
std::vector<SourceVerdict> probe_sources(const Host& host);

}  // namespace cfgprof
