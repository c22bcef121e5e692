#pragma once

#include <cstdint>
#include <vector>

#include "analysis/infer/observations.h"
#include "graph/digraph.h"
#include "graph/loops.h"
#include "model/code/static_estimate.h"

namespace cfgprof {

/// The graph on which flow is fitted. Its first nodes are the CFG's blocks, with the same numbers. It differs from the
/// CFG where the CFG would not conserve flow, or would have more unknowns than the evidence can determine:
///
/// - Indirect jumps that have the same targets and no outcomes of their own, as in a threaded interpreter, lead to one
///   dispatch node and share its probabilities.
/// - The last node is the entry. It leads to the entry block, and to blocks that ran though no known edge reaches them.
/// - Endless loops, and blocks that return or call what never returns, have an arc to the outside.
struct FlowNetwork {
  Digraph graph;
  LoopNest nest;
  std::vector<double> prior;               // for each arc, its static probability; positive
  std::vector<std::uint32_t> arc_of_edge;  // for each edge of the CFG, the arc that has its probability
  std::vector<std::uint32_t> arc_of_exit;  // for each block that `exits_function`, its arc to the outside
};

FlowNetwork build_network(const AnalysedFunction& function, const Observations& observations);

}  // namespace cfgprof
