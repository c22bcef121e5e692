#include "graph/digraph.h"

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

}  // namespace cfgprof
