#pragma once

#include <span>
#include <vector>

#include "collect/aggregate/aggregator.h"
#include "collect/lookahead/trace.h"
#include "collect/lookahead/weights/trace_weigher.h"

namespace cfgprof {

/// The branches that look-ahead computed at one tick.
struct Trace {
  TraceHeader header{};
  std::vector<TraceBranch> branches;
};

/// Instructions of a trace that ran in sequence.
struct TracedRun {
  RuntimeAddress first{};
  RuntimeAddress last{};
  double place = 0;  // of its middle, from 0 at the trace's start to 1 at its end
};
/// One more than the trace has branches.
std::vector<TracedRun> runs_of(const Trace& trace);

/// Keeps a sample together with the trace that began at it, or counts it as dropped. `mispredictions` has a
/// number for each of the trace's branches.
void add_trace(const Source& source, const SampleRecord& sample, const Trace& trace, TraceWeight weight,
               std::span<const std::uint8_t> mispredictions, Aggregator& aggregator);

}  // namespace cfgprof
