#include "graph/dominators.h"

#include <numeric>
#include <ranges>

namespace cfgprof {

DominatorTree find_dominators(const Digraph& graph) {
  const std::uint32_t nodes = graph.node_count();
  DominatorTree tree{.parent = std::vector<std::uint32_t>(nodes),
                     .sole_arc_into = std::vector<std::optional<std::uint32_t>>(nodes)};
  std::iota(tree.parent.begin(), tree.parent.end(), 0);
  std::vector<bool> visited(nodes);
  add_in_postorder(graph, graph.entry, visited, tree.postorder);
  std::vector<std::uint32_t> position(nodes);
  for (std::uint32_t i = 0; i < tree.postorder.size(); ++i) position[tree.postorder[i]] = i;

  for (const std::uint32_t from : tree.postorder | std::views::reverse) {
    for (const std::uint32_t arc : graph.arcs_from(from)) {
      const std::uint32_t to = graph.targets[arc];
      if (to == Digraph::kOutside || position[to] >= position[from]) continue;
      const bool is_first = tree.parent[to] == to;
      tree.sole_arc_into[to] = is_first ? std::optional(arc) : std::nullopt;
      std::uint32_t one = from;
      std::uint32_t other = is_first ? from : tree.parent[to];
      while (one != other) {
        std::uint32_t& deeper = position[one] < position[other] ? one : other;
        deeper = tree.parent[deeper];
      }
      tree.parent[to] = one;
    }
  }
  return tree;
}

}  // namespace cfgprof
