#pragma once

#include <vector>

#include "collect/aggregate/aggregator.h"
#include "collect/lookahead/trace.h"

namespace cfgprof {

/// The branches that look-ahead computed at one tick.
struct Trace {
  TraceHeader header{};
  std::vector<TraceBranch> branches;
};

/// Keeps a sample together with the trace that began at it, or counts it as dropped. `nanoseconds` is how long the
/// thread takes to run the trace.
void add_trace(const Source& source, const SampleRecord& sample, const Trace& trace, double nanoseconds,
               Aggregator& aggregator);

}  // namespace cfgprof
