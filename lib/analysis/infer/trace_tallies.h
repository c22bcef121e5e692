#pragma once

#include <optional>
#include <vector>

#include "analysis/infer/module_evidence.h"
#include "analysis/infer/traversals.h"
#include "model/code/cfg.h"

namespace cfgprof {

/// The traces' totals for each block and edge of one function.
struct TraceTallies {
  std::vector<Traversals> blocks;
  std::vector<Traversals> edges;
  std::vector<std::optional<double>> misprediction_rates;   // for each edge
  std::vector<std::optional<double>> simulated_miss_rates;  // for each block
  std::uint64_t dropped_runs = 0;                           // ranges that are impossible in this code
  double endings = 0;                                       // the weight of the look-ahead traces that ended here
  double first_weighting_endings = 0;                       // the part of it that `is_of_first_weighting`
};

TraceTallies tally_traces(const Cfg& cfg, const ModuleEvidence& evidence);

/// Whether an indirect jump was seen to reach an address in its module that none of its edges leads to.
bool lacks_seen_edges(const Cfg& cfg, const ModuleEvidence& evidence);

}  // namespace cfgprof
