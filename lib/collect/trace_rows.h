#pragma once

#include <vector>

#include "collect/aggregator.h"
#include "lookahead/trace.h"

namespace cfgprof {

struct Trace {
  TraceHeader header{};
  std::vector<TraceBranch> branches;
};

/// Keeps a sample together with the trace that began at it, or counts it as dropped.
void add_trace(const Source& source, const SampleRecord& sample, const Trace& trace, Aggregator& aggregator);

}  // namespace cfgprof
