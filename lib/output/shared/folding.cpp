#include "output/shared/folding.h"

#include <algorithm>
#include <queue>
#include <tuple>

namespace cfgprof {
namespace {

// An infrequent block this many times colder than the hottest is folded even if there is room: it would only crowd.
constexpr std::uint64_t kNegligibleRatio = 1000;

struct HotTree {
  std::vector<BlockId> order;    // a parent comes before its children
  std::vector<BlockId> parents;  // for each block; the entry for those that nothing reaches
  std::vector<bool> holds_edge;
};

HotTree grow_hot_tree(const FunctionProfile& function) {
  const Cfg& cfg = function.cfg;
  HotTree tree{.parents = std::vector(cfg.blocks.size(), cfg.entry),
               .holds_edge = std::vector(cfg.edges.size(), false)};
  std::vector reached(cfg.blocks.size(), false);

  struct Candidate {
    Frequency count;
    std::size_t age;  // among equals the oldest wins, so that a flat profile is searched breadth first
    std::size_t edge;
    BlockId to;

    bool operator<(const Candidate& other) const { return std::tie(count, other.age) < std::tie(other.count, age); }
  };
  std::priority_queue<Candidate> frontier;
  const auto reach = [&](BlockId id) {
    reached[index_of(id)] = true;
    tree.order.push_back(id);
    std::size_t index = cfg.block(id).first_edge;
    for (const Edge& edge : cfg.edges_from(id)) {
      if (edge.to) frontier.push({function.edges[index].count, tree.order.size(), index, *edge.to});
      ++index;
    }
  };
  const auto grow_from = [&](BlockId root) {
    reach(root);
    while (!frontier.empty()) {
      const Candidate next = frontier.top();
      frontier.pop();
      if (reached[index_of(next.to)]) continue;
      tree.parents[index_of(next.to)] = cfg.edges[next.edge].from;
      tree.holds_edge[next.edge] = true;
      reach(next.to);
    }
  };

  grow_from(cfg.entry);
  for (std::size_t i = 0; i < cfg.blocks.size(); ++i) {
    if (!reached[i]) grow_from(block_id(i));
  }
  return tree;
}

/// Those with a notable share of the time, most first. A rare block can have that, as with `rep movs` or a cache miss.
std::vector<BlockId> slowest_blocks(const FunctionProfile& function, std::size_t most) {
  constexpr std::uint64_t kNotableRatio = 50;
  const std::uint64_t fewest = totals_of(function).samples / kNotableRatio;
  const auto samples = [&](BlockId id) { return function.blocks[index_of(id)].samples; };
  std::vector<BlockId> slow;
  for (std::size_t i = 0; i < function.blocks.size(); ++i) {
    if (samples(block_id(i)) > fewest && block_id(i) != function.cfg.entry) slow.push_back(block_id(i));
  }
  std::ranges::stable_sort(slow, std::greater{}, samples);
  slow.resize(std::min(slow.size(), most));
  return slow;
}

std::vector<bool> choose_shown(const FunctionProfile& function, std::vector<BlockId> candidates, std::size_t room) {
  const bool all_fit = candidates.size() <= room;
  std::vector shown(candidates.size(), all_fit);
  if (all_fit) return shown;

  const std::uint64_t negligible = totals_of(function).hottest.value() / kNegligibleRatio;
  const std::vector<BlockId> slow = slowest_blocks(function, (room + 3) / 4);
  std::erase_if(candidates, [&](BlockId id) {
    const BlockProfile& block = function.blocks[index_of(id)];
    return id == function.cfg.entry || (block.infrequent && block.count.value() <= negligible) ||
           std::ranges::count(slow, id) > 0;
  });
  std::ranges::stable_sort(candidates, std::greater{}, [&](BlockId id) { return function.blocks[index_of(id)].count; });
  candidates.insert(candidates.begin(), slow.begin(), slow.end());
  candidates.resize(std::min(candidates.size(), std::max<std::size_t>(room, 1) - 1));

  shown[index_of(function.cfg.entry)] = true;
  for (const BlockId id : candidates) shown[index_of(id)] = true;
  return shown;
}

}  // namespace

Folding fold_cold_blocks(const FunctionProfile& function, std::size_t max_blocks) {
  HotTree tree = grow_hot_tree(function);
  const std::vector<bool> shown = choose_shown(function, tree.order, max_blocks);
  std::vector<BlockId> owners(tree.order.size());
  for (const BlockId id : tree.order) {
    owners[index_of(id)] = shown[index_of(id)] ? id : owners[index_of(tree.parents[index_of(id)])];
  }
  return {.owners = std::move(owners), .in_tree = std::move(tree.holds_edge)};
}

void BlockTotals::add(const BlockProfile& block) {
  ++blocks;
  executions += block.count.to_double();
  samples = saturating_add(samples, block.samples);
  hottest = std::max(hottest, block.count);
}

BlockTotals totals_of(const FunctionProfile& function) {
  BlockTotals totals;
  for (const BlockProfile& block : function.blocks) totals.add(block);
  return totals;
}

BlockTotals folded_totals(const FunctionProfile& function, const Folding& folding) {
  BlockTotals totals;
  for (std::size_t i = 0; i < function.blocks.size(); ++i) {
    if (!folding.shows(block_id(i))) totals.add(function.blocks[i]);
  }
  return totals;
}

}  // namespace cfgprof
