#include "analysis/derive/unseen_code.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>
#include <utility>

#include "analysis/infer/observations.h"

namespace cfgprof {
namespace {

std::vector<bool> seen_blocks(const FunctionProfile& function) {
  std::vector<bool> seen(function.blocks.size());
  for (std::size_t block = 0; block < seen.size(); ++block) seen[block] = function.blocks[block].samples > 0;
  for (std::size_t index = 0; index < function.edges.size(); ++index) {
    if (function.edges[index].observed == 0) continue;
    const Edge& edge = function.cfg.edges[index];
    seen[index_of(edge.from)] = true;
    if (edge.to) seen[index_of(*edge.to)] = true;
  }
  return seen;
}

enum class Towards : std::uint8_t { Entry, Exit };

std::optional<BlockId> end_towards(Towards goal, const Edge& edge) {
  return goal == Towards::Entry ? edge.from : edge.to;
}

/// For each block, the next edge on its likeliest path towards the goal, by Dijkstra's algorithm on -log(probability).
/// Choosing each block's likeliest edge would not work: the likeliest edge into a loop header is the back edge.
std::vector<std::optional<std::size_t>> likeliest_edges(const FunctionProfile& function, Towards goal) {
  const Cfg& cfg = function.cfg;
  const Towards away = goal == Towards::Entry ? Towards::Exit : Towards::Entry;
  // A path's cost, the block that it reaches, and its last edge.
  using Path = std::tuple<double, BlockId, std::optional<std::size_t>>;
  std::priority_queue<Path, std::vector<Path>, std::greater<>> paths;
  const auto extend = [&](double cost, std::size_t edge) {
    const EdgeProfile& own = function.edges[edge];
    if (own.observed == 0) cost -= std::log(std::clamp(own.probability, std::numeric_limits<double>::min(), 1.0));
    if (const std::optional<BlockId> block = end_towards(away, cfg.edges[edge])) paths.emplace(cost, *block, edge);
  };

  std::vector<std::vector<std::size_t>> onward(cfg.blocks.size());
  for (std::size_t edge = 0; edge < cfg.edges.size(); ++edge) {
    if (const std::optional<BlockId> nearer = end_towards(goal, cfg.edges[edge])) {
      onward[index_of(*nearer)].push_back(edge);
    } else {
      extend(0, edge);
    }
  }
  for (std::size_t block = 0; block < cfg.blocks.size(); ++block) {
    const bool is_goal = goal == Towards::Entry ? block_id(block) == cfg.entry : exits_function(cfg.blocks[block]);
    if (is_goal) paths.emplace(0, block_id(block), std::nullopt);
  }

  std::vector<std::optional<std::size_t>> next_edges(cfg.blocks.size());
  for (std::vector<bool> reached(cfg.blocks.size()); !paths.empty();) {
    const auto [cost, block, next_edge] = paths.top();
    paths.pop();
    if (reached[index_of(block)]) continue;
    reached[index_of(block)] = true;
    next_edges[index_of(block)] = next_edge;
    for (const std::size_t edge : onward[index_of(block)]) extend(cost, edge);
  }
  return next_edges;
}

/// Marks the blocks and edges on the likeliest path between each seen block and the goal.
void mark_paths(const FunctionProfile& function, const std::vector<bool>& seen, Towards goal, std::vector<bool>& blocks,
                std::vector<bool>& edges) {
  std::vector<std::optional<std::size_t>> next_edges = likeliest_edges(function, goal);
  for (std::size_t start = 0; start < blocks.size(); ++start) {
    if (!seen[start]) continue;
    for (std::optional<BlockId> block = block_id(start); block;) {
      blocks[index_of(*block)] = true;
      const std::optional<std::size_t> next_edge = std::exchange(next_edges[index_of(*block)], std::nullopt);
      if (!next_edge) break;
      edges[*next_edge] = true;
      block = end_towards(goal, function.cfg.edges[*next_edge]);
    }
  }
}

}  // namespace

void clear_unseen_code(FunctionProfile& function) {
  std::vector<bool> seen = seen_blocks(function);
  if (std::ranges::count(seen, true) == 0) seen[index_of(function.cfg.entry)] = true;
  std::vector<bool> blocks(seen.size());
  std::vector<bool> edges(function.edges.size());
  for (std::size_t edge = 0; edge < edges.size(); ++edge) edges[edge] = function.edges[edge].observed > 0;
  blocks[index_of(function.cfg.entry)] = true;
  mark_paths(function, seen, Towards::Entry, blocks, edges);
  mark_paths(function, seen, Towards::Exit, blocks, edges);
  // The count of the path into a long loop can round to 0, although it ran.
  const auto set_count = [](Frequency& count, bool ran) { count = ran ? std::max(count, Frequency(1)) : Frequency(); };
  for (std::size_t block = 0; block < blocks.size(); ++block) set_count(function.blocks[block].count, blocks[block]);
  for (std::size_t edge = 0; edge < edges.size(); ++edge) set_count(function.edges[edge].count, edges[edge]);
}

double measured_part(const FunctionProfile& function) {
  double measured = 0;
  double total = 0;
  for (std::size_t index = 0; index < function.blocks.size(); ++index) {
    const Block& block = function.cfg.blocks[index];
    const bool is_branch = block.end == BlockEnd::ConditionalJump || block.end == BlockEnd::IndirectJump;
    if (!is_branch || block.edge_count < 2) continue;
    const double count = function.blocks[index].count.to_double();
    total += count;
    if (function.edges[block.first_edge].origin == Origin::Measured) measured += count;
  }
  if (total > 0) return measured / total;
  return function.samples >= kSamplesOfMeasuredFunction ? 1 : 0;
}

}  // namespace cfgprof
