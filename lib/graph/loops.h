#pragma once

#include <cstdint>
#include <vector>

#include "graph/digraph.h"
#include "model/code/loop_forest.h"

namespace cfgprof {

/// A graph's loops, and an order of its nodes that follows them.
struct LoopNest {
  LoopForest forest;
  /// Each loop's nodes are contiguous in this order, with its header last. Only arcs from headers lead backward.
  std::vector<std::uint32_t> order;
  std::vector<std::uint32_t> position;    // in `order`, for each node
  std::vector<std::uint32_t> loop_sizes;  // in nodes, those of inner loops included

  [[nodiscard]] std::uint32_t header(LoopId loop) const {
    return static_cast<std::uint32_t>(forest.loops[index_of(loop)].header);
  }
  [[nodiscard]] bool contains(LoopId loop, std::uint32_t node) const {
    return node != Digraph::kOutside && position[header(loop)] - position[node] < loop_sizes[index_of(loop)];
  }
  [[nodiscard]] std::optional<LoopId> loop_headed_by(std::uint32_t node) const {
    if (node == Digraph::kOutside) return std::nullopt;
    const std::optional<LoopId> loop = forest.innermost[node];
    return loop && header(*loop) == node ? loop : std::nullopt;
  }
};

/// Finds Havlak's loop forest, in near-linear time. A loop is a header together with those of its descendants in a
/// depth-first search that lead back to it. Nodes that the entry does not reach are searched afterwards.
LoopNest find_loops(const Digraph& graph);

}  // namespace cfgprof
