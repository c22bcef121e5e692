#pragma once

#include <vector>

#include "graph/digraph.h"

namespace cfgprof {

/// The nodes in the postorder of a depth-first search from the entry, and then from each node not yet visited. Only
/// arcs that close a cycle lead to a later node, or to their own.
std::vector<std::uint32_t> postorder(const Digraph& graph);

}  // namespace cfgprof
