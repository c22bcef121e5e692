#pragma once

#include <optional>
#include <vector>

#include "analysis/infer/module_evidence.h"
#include "model/code/cfg.h"

namespace cfgprof {

/// How often traces passed a block or an edge. These are not whole numbers where a trace held only a part of a block.
struct Passages {
  double count = 0;
  double traces = 0;
  double executions = 0;     // that they stand for
  double fewest_traces = 0;  // that they can be in, where `traces` is a guess
};

/// Branches and straight runs, laid over one function's graph.
struct TraceTallies {
  std::vector<Passages> blocks;
  std::vector<Passages> edges;
  std::vector<std::optional<double>> misprediction_rates;  // for each edge
  std::uint64_t dropped_runs = 0;                          // that this code cannot have made
  double endings = 0;                                      // the executions of the look-ahead traces that ended here
};

TraceTallies tally_traces(const Cfg& cfg, const ModuleEvidence& evidence);

/// Whether some indirect jump was seen to go to a place in its module that is none of its edges.
bool lacks_seen_edges(const Cfg& cfg, const ModuleEvidence& evidence);

}  // namespace cfgprof
