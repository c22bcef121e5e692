#include "analysis/infer/flow_network.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "graph/propagate.h"

namespace cfgprof {
namespace {

constexpr std::uint32_t kMinSharedTargets = 8;
constexpr double kMinPrior = 1e-9;
constexpr double kReturnsPerException = 1000;

/// The headers of the loops that no arc leaves. Only an outermost loop can be one.
std::vector<bool> endless_headers(const Digraph& graph) {
  const LoopNest nest = find_loops(graph);
  std::vector<bool> endless(graph.node_count());
  for (std::uint32_t index = 0; index < nest.forest.loops.size(); ++index) {
    if (nest.forest.loops[index].parent) continue;
    const LoopId loop{index};
    const std::uint32_t size = nest.loop_sizes[index];
    const auto members = std::span(nest.order).subspan(nest.position[nest.header(loop)] + 1 - size, size);
    endless[nest.header(loop)] = std::ranges::all_of(members, [&](std::uint32_t node) {
      return std::ranges::all_of(graph.arcs_from(node),
                                 [&](std::uint32_t arc) { return nest.contains(loop, graph.targets[arc]); });
    });
  }
  return endless;
}

/// The roots of the flow: the entry block, and blocks with events that no earlier root reaches.
std::vector<std::uint32_t> flow_roots(const Digraph& graph, std::span<const Measurement> measurements) {
  std::vector<std::uint32_t> roots;
  std::vector<bool> reached(graph.node_count());
  const auto add_if_unreached = [&](std::uint32_t root) {
    if (reached[root]) return;
    roots.push_back(root);
    for (std::vector<std::uint32_t> pending = {root}; !pending.empty();) {
      const std::uint32_t node = pending.back();
      pending.pop_back();
      if (node == Digraph::kOutside || reached[node]) continue;
      reached[node] = true;
      for (const std::uint32_t arc : graph.arcs_from(node)) pending.push_back(graph.targets[arc]);
    }
  };
  add_if_unreached(graph.entry);
  for (const Measurement& measurement : measurements) {
    if (measurement.events > 0) add_if_unreached(static_cast<std::uint32_t>(measurement.block));
  }
  return roots;
}

/// Groups of two or more indirect jumps that have the same targets and no outcomes, and so share a dispatch node.
std::vector<std::vector<std::uint32_t>> dispatch_groups(const Cfg& cfg, const Digraph& graph,
                                                        std::span<const Outcomes> outcomes) {
  std::map<std::vector<std::uint32_t>, std::vector<std::uint32_t>> by_targets;
  for (std::uint32_t node = 0; node < graph.node_count(); ++node) {
    const Block& block = cfg.blocks[node];
    if (block.end != BlockEnd::IndirectJump || block.edge_count < kMinSharedTargets) continue;
    if (std::ranges::any_of(outcomes.subspan(block.first_edge, block.edge_count), &Outcomes::seen)) continue;
    const auto first = graph.targets.begin() + block.first_edge;
    by_targets[{first, first + block.edge_count}].push_back(node);
  }
  std::vector<std::vector<std::uint32_t>> groups;
  for (auto& [targets, nodes] : by_targets) {
    if (nodes.size() > 1) groups.push_back(std::move(nodes));
  }
  return groups;
}

/// Adds a `FlowNetwork`'s nodes in order: the blocks, the dispatch nodes, and the entry.
class NetworkBuilder {
 public:
  NetworkBuilder(const AnalysedFunction& function, const Observations& observations)
      : function_(function), observations_(observations), blocks_(Digraph::of(function.cfg)) {}

  FlowNetwork build() && {
    network_.arc_of_edge.resize(blocks_.arc_count());
    network_.arc_of_exit.resize(blocks_.node_count());
    const auto groups = dispatch_groups(function_.cfg, blocks_, observations_.outcomes);
    add_blocks(groups);
    for (const std::vector<std::uint32_t>& group : groups) {
      for (const std::uint32_t block : group) map_edges_to_next_arcs(block);
      copy_arcs(group.front());
      finish_node();
    }
    network_.graph.entry = network_.graph.node_count();
    for (const std::uint32_t root : flow_roots(blocks_, observations_.measurements)) add_arc(root, 1);
    finish_node();
    network_.nest = find_loops(network_.graph);
    return std::move(network_);
  }

 private:
  void add_blocks(std::span<const std::vector<std::uint32_t>> groups) {
    std::vector<std::optional<std::uint32_t>> dispatch(blocks_.node_count());
    for (std::uint32_t group = 0; group < groups.size(); ++group) {
      for (const std::uint32_t block : groups[group]) dispatch[block] = blocks_.node_count() + group;
    }
    const std::vector<bool> endless = endless_headers(blocks_);
    for (std::uint32_t block = 0; block < blocks_.node_count(); ++block) {
      if (const std::optional<std::uint32_t> shared = dispatch[block]) {
        add_arc(*shared, 1);
      } else {
        map_edges_to_next_arcs(block);
        copy_arcs(block);
      }
      if (exits_function(function_.cfg.blocks[block])) {
        network_.arc_of_exit[block] = network_.graph.arc_count();
        add_arc(Digraph::kOutside, kReturnsPerException);
      } else if (endless[block]) {
        add_arc(Digraph::kOutside, kEndlessLoopExit);
      }
      finish_node();
    }
  }

  void map_edges_to_next_arcs(std::uint32_t block) {
    std::uint32_t arc = network_.graph.arc_count();
    for (const std::uint32_t edge : blocks_.arcs_from(block)) network_.arc_of_edge[edge] = arc++;
  }

  void copy_arcs(std::uint32_t block) {
    for (const std::uint32_t edge : blocks_.arcs_from(block)) {
      add_arc(blocks_.targets[edge], function_.estimate.probabilities[edge].to_double());
    }
  }

  void add_arc(std::uint32_t to, double weight) {
    network_.graph.targets.push_back(to);
    network_.prior.push_back(std::max(weight, kMinPrior));
  }

  void finish_node() {
    const std::span<double> weights = std::span(network_.prior).subspan(network_.graph.first_arc.back());
    const double total = std::reduce(weights.begin(), weights.end());
    for (double& weight : weights) weight /= total;
    network_.graph.finish_node();
  }

  const AnalysedFunction& function_;
  const Observations& observations_;
  Digraph blocks_;
  FlowNetwork network_;
};

}  // namespace

FlowNetwork build_network(const AnalysedFunction& function, const Observations& observations) {
  return NetworkBuilder(function, observations).build();
}

}  // namespace cfgprof
