#pragma once

#include <vector>

#include "graph/digraph.h"

namespace cfgprof {

/// Of a depth-first search from the entry, and then from each node that is left. Only arcs that close a cycle lead to a
/// later node, or to their own.
std::vector<std::uint32_t> postorder(const Digraph& graph);

}  // namespace cfgprof
