#include "graph/postorder.h"

#include <utility>

namespace cfgprof {

std::vector<std::uint32_t> postorder(const Digraph& graph) {
  std::vector<std::uint32_t> order;
  std::vector<bool> visited(graph.node_count());
  std::vector<std::pair<std::uint32_t, std::uint32_t>> path;  // a node and its next arc
  const auto enter = [&](std::uint32_t node) {
    if (node >= visited.size() || visited[node]) return;
    visited[node] = true;
    path.emplace_back(node, graph.first_arc[node]);
  };
  for (std::uint32_t root = 0; root <= graph.node_count(); ++root) {
    enter(root == 0 ? graph.entry : root - 1);
    while (!path.empty()) {
      auto& [node, arc] = path.back();
      if (arc < graph.first_arc[node + 1]) {
        enter(graph.targets[arc++]);
      } else {
        order.push_back(node);
        path.pop_back();
      }
    }
  }
  return order;
}

}  // namespace cfgprof
