#pragma once

#include <vector>

#include "graph/digraph.h"
#include "graph/loops.h"
#include "model/code/cfg.h"

namespace cfgprof {

/// For each edge, a weight in proportion to its probability among the edges of its block. The heuristics are after
/// Ball, Wu and Larus.
std::vector<double> heuristic_weights(const Cfg& cfg, const Digraph& graph, const LoopNest& nest);

}  // namespace cfgprof
