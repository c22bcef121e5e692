#pragma once

#include <cstdint>
#include <limits>
#include <ranges>
#include <vector>

#include "model/code/cfg.h"

namespace cfgprof {

/// A directed graph in compressed sparse row form. Nodes are numbered from 0, and so are arcs, in the order of their
/// sources.
struct Digraph {
  /// The target of an arc that leaves the graph.
  static constexpr std::uint32_t kOutside = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t entry = 0;
  std::vector<std::uint32_t> first_arc = {0};  // for each node, and one past the last
  std::vector<std::uint32_t> targets;          // for each arc

  /// Nodes are the blocks and arcs the edges, under the same numbers.
  static Digraph of(const Cfg& cfg);

  /// Adds a node, whose arcs are the targets appended since the node before it.
  void finish_node() { first_arc.push_back(arc_count()); }

  [[nodiscard]] std::uint32_t node_count() const { return static_cast<std::uint32_t>(first_arc.size() - 1); }
  [[nodiscard]] std::uint32_t arc_count() const { return static_cast<std::uint32_t>(targets.size()); }
  [[nodiscard]] auto arcs_from(std::uint32_t node) const {
    return std::views::iota(first_arc[node], first_arc[node + 1]);
  }
};

/// Appends the nodes that `root` reaches and that are not yet `visited`, in the postorder of a depth-first search.
void add_in_postorder(const Digraph& graph, std::uint32_t root, std::vector<bool>& visited,
                      std::vector<std::uint32_t>& order);

/// The nodes in the postorder of a depth-first search from the entry, and then from each node not yet visited. Only
/// arcs that close a cycle lead to a later node, or to their own.
std::vector<std::uint32_t> postorder(const Digraph& graph);

}  // namespace cfgprof
