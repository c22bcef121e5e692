#include "graph/digraph.h"

#include <utility>

namespace cfgprof {

Digraph Digraph::of(const Cfg& cfg) {
  Digraph graph{.entry = static_cast<std::uint32_t>(cfg.entry)};
  graph.first_arc.reserve(cfg.blocks.size() + 1);
  graph.targets.reserve(cfg.edges.size());
  for (std::size_t block = 0; block < cfg.blocks.size(); ++block) {
    for (const Edge& edge : cfg.edges_from(block_id(block))) {
      graph.targets.push_back(edge.to ? static_cast<std::uint32_t>(*edge.to) : kOutside);
    }
    graph.finish_node();
  }
  return graph;
}

void add_in_postorder(const Digraph& graph, std::uint32_t root, std::vector<bool>& visited,
                      std::vector<std::uint32_t>& order) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> path;  // a node and its next arc
  const auto enter = [&](std::uint32_t node) {
    if (node >= visited.size() || visited[node]) return;
    visited[node] = true;
    path.emplace_back(node, graph.first_arc[node]);
  };
  enter(root);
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

std::vector<std::uint32_t> postorder(const Digraph& graph) {
  std::vector<std::uint32_t> order;
  std::vector<bool> visited(graph.node_count());
  add_in_postorder(graph, graph.entry, visited, order);
  for (std::uint32_t root = 0; root < graph.node_count(); ++root) add_in_postorder(graph, root, visited, order);
  return order;
}

}  // namespace cfgprof
