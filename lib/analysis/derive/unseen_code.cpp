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

/// For each block, the next edge of the likeliest whole path from the entry, or to an exit. Judging each block by
/// itself would not do: the likeliest way into a loop's head is from within the loop.
std::vector<std::optional<std::size_t>> likeliest_ways(const FunctionProfile& function, Towards goal) {
  const Cfg& cfg = function.cfg;
  const Towards away = goal == Towards::Entry ? Towards::Exit : Towards::Entry;
  // How unlikely a path is, the block that it reaches, and its last edge.
  using Path = std::tuple<double, BlockId, std::optional<std::size_t>>;
  std::priority_queue<Path, std::vector<Path>, std::greater<>> paths;
  const auto extend = [&](double surprise, std::size_t edge) {
    const EdgeProfile& own = function.edges[edge];
    if (own.observed == 0) surprise -= std::log(std::clamp(own.probability, std::numeric_limits<double>::min(), 1.0));
    if (const std::optional<BlockId> block = end_towards(away, cfg.edges[edge])) paths.emplace(surprise, *block, edge);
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
    const bool is_goal = goal == Towards::Entry ? block_id(block) == cfg.entry : leaves(cfg.blocks[block]);
    if (is_goal) paths.emplace(0, block_id(block), std::nullopt);
  }

  std::vector<std::optional<std::size_t>> ways(cfg.blocks.size());
  for (std::vector<bool> reached(cfg.blocks.size()); !paths.empty();) {
    const auto [surprise, block, way] = paths.top();
    paths.pop();
    if (reached[index_of(block)]) continue;
    reached[index_of(block)] = true;
    ways[index_of(block)] = way;
    for (const std::size_t edge : onward[index_of(block)]) extend(surprise, edge);
  }
  return ways;
}

/// Control came to each seen block from the entry, and went on to an exit.
void add_ways(const FunctionProfile& function, const std::vector<bool>& seen, Towards goal, std::vector<bool>& blocks,
              std::vector<bool>& edges) {
  std::vector<std::optional<std::size_t>> ways = likeliest_ways(function, goal);
  for (std::size_t start = 0; start < blocks.size(); ++start) {
    if (!seen[start]) continue;
    for (std::optional<BlockId> block = block_id(start); block;) {
      blocks[index_of(*block)] = true;
      const std::optional<std::size_t> way = std::exchange(ways[index_of(*block)], std::nullopt);
      if (!way) break;
      edges[*way] = true;
      block = end_towards(goal, function.cfg.edges[*way]);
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
  add_ways(function, seen, Towards::Entry, blocks, edges);
  add_ways(function, seen, Towards::Exit, blocks, edges);
  // The way into a long loop can round to 0, but it ran.
  const auto settle = [](Frequency& count, bool ran) { count = ran ? std::max(count, Frequency(1)) : Frequency(); };
  for (std::size_t block = 0; block < blocks.size(); ++block) settle(function.blocks[block].count, blocks[block]);
  for (std::size_t edge = 0; edge < edges.size(); ++edge) settle(function.edges[edge].count, edges[edge]);
}

double measured_part(const FunctionProfile& function) {
  double measured = 0;
  double total = 0;
  for (std::size_t index = 0; index < function.blocks.size(); ++index) {
    const Block& block = function.cfg.blocks[index];
    const bool chooses = block.end == BlockEnd::ConditionalJump || block.end == BlockEnd::IndirectJump;
    if (!chooses || block.edge_count < 2) continue;
    const double count = function.blocks[index].count.to_double();
    total += count;
    if (function.edges[block.first_edge].origin == Origin::Measured) measured += count;
  }
  if (total > 0) return measured / total;
  return function.samples >= kSamplesOfMeasuredFunction ? 1 : 0;
}

}  // namespace cfgprof
