#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/digraph.h"

namespace cfgprof {

/// A node dominates another if every path from the entry to the other passes through it.
struct DominatorTree {
  std::vector<std::uint32_t> postorder;  // a node comes before all that dominate it
  std::vector<std::uint32_t> parent;     // for each node, its nearest dominator, or itself if it has none
  /// For each node, the arc by which it is first reached, if only one can do that.
  std::vector<std::optional<std::uint32_t>> sole_arc_into;
};

/// Arcs that close a cycle are ignored, which is exact unless a loop has two entries.
DominatorTree find_dominators(const Digraph& graph);

}  // namespace cfgprof
