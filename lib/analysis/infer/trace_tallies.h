#pragma once

#include <optional>
#include <vector>

#include "analysis/infer/module_evidence.h"
#include "model/code/cfg.h"

namespace cfgprof {

/// How often traces passed through a block or an edge. The figures are fractional if a trace held only part of a block.
struct Traversals {
  double count = 0;
  double traces = 0;
  double executions = 0;  // the sum of their weights
  double min_traces = 0;  // a lower bound, whereas `traces` is an estimate
};

/// The traces' totals for each block and edge of one function.
struct TraceTallies {
  std::vector<Traversals> blocks;
  std::vector<Traversals> edges;
  std::vector<std::optional<double>> misprediction_rates;  // for each edge
  std::uint64_t dropped_runs = 0;                          // ranges that are impossible in this code
  double endings = 0;                                      // the weight of the look-ahead traces that ended here
};

TraceTallies tally_traces(const Cfg& cfg, const ModuleEvidence& evidence);

/// Whether an indirect jump was seen to reach an address in its module that none of its edges leads to.
bool lacks_seen_edges(const Cfg& cfg, const ModuleEvidence& evidence);

}  // namespace cfgprof
