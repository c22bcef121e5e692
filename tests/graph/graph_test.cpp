#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/dominators.h"
#include "graph/infrequent.h"
#include "graph/loops.h"
#include "graph/propagate.h"
#include "support/check.h"
#include "support/random_cfg.h"

namespace cfgprof::test {
namespace {

std::vector<double> weights_of(const TestCfg& test) {
  std::vector<double> weights;
  for (const Probability probability : test.probabilities()) weights.push_back(probability.to_double());
  return weights;
}

std::vector<double> visits_of(const TestCfg& test) {
  const Digraph graph = Digraph::of(test.cfg());
  return propagate(graph, find_loops(graph), weights_of(test));
}

void add_node(Digraph& graph, std::initializer_list<std::uint32_t> targets) {
  graph.targets.insert(graph.targets.end(), targets);
  graph.finish_node();
}

/// The largest relative difference between a node's visits and what flows into it.
double worst_imbalance(const Digraph& graph, std::span<const double> weights, std::span<const double> visits) {
  std::vector<double> inflow(graph.node_count());
  inflow[graph.entry] = 1;
  for (std::uint32_t node = 0; node < graph.node_count(); ++node) {
    for (const std::uint32_t arc : graph.arcs_from(node)) inflow[graph.targets[arc]] += visits[node] * weights[arc];
  }
  double worst = 0;
  for (std::uint32_t node = 0; node < graph.node_count(); ++node) {
    worst = std::max(worst, std::abs((inflow[node] / visits[node]) - 1));
  }
  return worst;
}

bool reaches_within(const Digraph& graph, const LoopNest& nest, LoopId loop, std::uint32_t from, std::uint32_t to) {
  std::vector<bool> seen(graph.node_count());
  for (std::vector<std::uint32_t> pending = {from}; !pending.empty();) {
    const std::uint32_t node = pending.back();
    pending.pop_back();
    for (const std::uint32_t arc : graph.arcs_from(node)) {
      const std::uint32_t next = graph.targets[arc];
      if (!nest.contains(loop, next) || seen[next]) continue;
      seen[next] = true;
      pending.push_back(next);
    }
  }
  return seen[to];
}

void check_loop(const Digraph& graph, const LoopNest& nest, LoopId loop) {
  const std::uint32_t header = nest.header(loop);
  bool side_entry = false;
  for (std::uint32_t node = 0; node < graph.node_count(); ++node) {
    std::optional<LoopId> around = nest.forest.innermost[node];
    while (around && *around != loop) around = nest.forest.loops[index_of(*around)].parent;
    RC_ASSERT(around.has_value() == nest.contains(loop, node));
    if (around) {
      RC_ASSERT(reaches_within(graph, nest, loop, header, node));
      RC_ASSERT(reaches_within(graph, nest, loop, node, header));
      continue;
    }
    for (const std::uint32_t arc : graph.arcs_from(node)) {
      side_entry = side_entry || (graph.targets[arc] != header && nest.contains(loop, graph.targets[arc]));
    }
  }
  RC_ASSERT(nest.forest.loops[index_of(loop)].irreducible == side_entry);
}

std::vector<bool> infrequent_among(std::initializer_list<std::uint64_t> counts, double share) {
  std::vector<BlockProfile> blocks;
  for (const std::uint64_t count : counts) blocks.push_back({.count = Frequency(count)});
  mark_infrequent(blocks, share);
  std::vector<bool> marks;
  marks.reserve(blocks.size());
  for (const BlockProfile& block : blocks) marks.push_back(block.infrequent);
  return marks;
}

TEST_CASE("nested loops multiply") {
  const TestCfg test{{"entry", "outer"},       {"outer", "inner"},       {"inner", "inner", 0.75},
                     {"inner", "latch", 0.25}, {"latch", "outer", 0.90}, {"latch", "exit", 0.10}};
  const LoopForest forest = find_loops(Digraph::of(test.cfg())).forest;
  CHECK(forest.loops ==
        std::vector<Loop>{{.header = test.id("outer")}, {.header = test.id("inner"), .parent = LoopId{0}, .depth = 2}});
  const std::vector<double> visits = visits_of(test);
  CHECK(visits[index_of(test.id("outer"))] == Approx(10));
  CHECK(visits[index_of(test.id("inner"))] == Approx(40));
  CHECK(visits[index_of(test.id("exit"))] == Approx(1));
}

TEST_CASE("a loop with no exit runs a hundred times") {
  const TestCfg test{
      {"entry", "head"}, {"head", "left", 0.3}, {"head", "right", 0.7}, {"left", "head"}, {"right", "head"}};
  CHECK(visits_of(test)[index_of(test.id("head"))] == Approx(100));
  CHECK(visits_of(test)[index_of(test.id("left"))] == Approx(30));
}

TEST_CASE("a loop with two entries is irreducible, and its frequencies are exact") {
  const TestCfg test{{"entry", "a", 0.5}, {"entry", "b", 0.5}, {"a", "b"}, {"b", "a", 0.8}, {"b", "exit", 0.2}};
  CHECK(find_loops(Digraph::of(test.cfg())).forest.loops ==
        std::vector<Loop>{{.header = test.id("a"), .irreducible = true}});
  CHECK(visits_of(test)[index_of(test.id("a"))] == Approx(4.5));
  CHECK(visits_of(test)[index_of(test.id("b"))] == Approx(5));
}

TEST_CASE("code that nothing reaches never runs, and does not make a loop irreducible") {
  const TestCfg test{
      {"entry", "head"}, {"head", "body"}, {"body", "head", 0.5}, {"body", "exit", 0.5}, {"dead", "body"}};
  CHECK_FALSE(find_loops(Digraph::of(test.cfg())).forest.loops.at(0).irreducible);
  CHECK(visits_of(test)[index_of(test.id("dead"))] == 0);
  CHECK(visits_of(test)[index_of(test.id("body"))] == Approx(2));
}

TEST_CASE("a node's dominators are those without which it cannot be reached") {
  CHECK(rc::check([](std::uint32_t seed) {
    const Digraph graph = Digraph::of(random_cfg(seed, *rc::gen::inRange(2U, 15U)).cfg());
    RC_PRE(std::ranges::none_of(find_loops(graph).forest.loops, &Loop::irreducible));
    const DominatorTree tree = find_dominators(graph);
    for (const std::uint32_t removed : tree.postorder) {
      std::vector<bool> reached(graph.node_count());
      reached[removed] = true;
      std::vector<std::uint32_t> order;
      if (removed != graph.entry) add_in_postorder(graph, graph.entry, reached, order);
      for (const std::uint32_t node : tree.postorder) {
        std::uint32_t above = node;
        while (above != removed && tree.parent[above] != above) above = tree.parent[above];
        RC_ASSERT((above == removed) == (node == removed || !reached[node]));
      }
    }
  }));
}

TEST_CASE("in any graph, loops are strongly connected, hold every cycle, and conserve flow") {
  CHECK(rc::check([](std::uint32_t seed) {
    const TestCfg test = random_cfg(seed, *rc::gen::inRange(2U, 25U));
    const Digraph graph = Digraph::of(test.cfg());
    const LoopNest nest = find_loops(graph);
    for (std::uint32_t loop = 0; loop < nest.forest.loops.size(); ++loop) check_loop(graph, nest, LoopId{loop});
    for (std::uint32_t node = 0; node < graph.node_count(); ++node) {
      for (const std::uint32_t arc : graph.arcs_from(node)) {
        RC_ASSERT(nest.position[graph.targets[arc]] > nest.position[node] || nest.loop_headed_by(node).has_value());
      }
    }
    RC_ASSERT(worst_imbalance(graph, weights_of(test), visits_of(test)) < 1e-9);
  }));
}

TEST_CASE("a nest of 100,000 loops neither overflows the stack nor the counts") {
  constexpr std::uint32_t kDepth = 100'000;
  Digraph graph;
  std::vector<double> weights(kDepth, 1);
  for (std::uint32_t header = 0; header < kDepth; ++header) add_node(graph, {header + 1});
  for (std::uint32_t latch = 0; latch < kDepth; ++latch) add_node(graph, {kDepth - 1 - latch, kDepth + latch + 1});
  add_node(graph, {});
  weights.resize(graph.arc_count(), 0.5);

  const LoopNest nest = find_loops(graph);
  CHECK(nest.forest.loops.back().depth == kDepth);
  const std::vector<double> visits = propagate(graph, nest, weights);
  CHECK(visits[9] == Approx(1024));
  CHECK(visits.back() == Approx(1));
  CHECK(std::ranges::all_of(visits, [](double count) { return std::isfinite(count); }));
}

TEST_CASE("a graph too tangled to solve is approximated") {
  constexpr std::uint32_t kNodes = 20'000;
  std::mt19937 random(1);
  Digraph graph;
  for (std::uint32_t node = 0; node < kNodes; ++node) {
    add_node(graph, {(node + 1) % kNodes, static_cast<std::uint32_t>(random() % kNodes)});
  }
  const std::vector<double> visits = propagate(graph, find_loops(graph), std::vector(graph.arc_count(), 0.45));
  CHECK(std::reduce(visits.begin(), visits.end()) == Approx(10).epsilon(0.001));
}

TEST_CASE("infrequent blocks are colder than the last one needed to hold the rest") {
  CHECK(infrequent_among({6, 900, 90, 4}, 0.01) == std::vector{true, false, false, true});
  CHECK(infrequent_among({6, 900, 90, 4}, 0.1) == std::vector{true, false, true, true});
  CHECK(infrequent_among({5, 0, 1}, 0) == std::vector{false, true, false});
  CHECK(infrequent_among({7, 7, 7}, 0.5) == std::vector{false, false, false});
  CHECK(infrequent_among({0, 0}, 0.01) == std::vector{false, false});
  CHECK(infrequent_among({~0ULL, ~0ULL, 1}, 0.01) == std::vector{false, false, true});
}

}  // namespace
}  // namespace cfgprof::test
