#include "output/shared/folding.h"

#include <algorithm>
#include <queue>
#include <tuple>

namespace cfgprof {
namespace {

// An infrequent block this many times colder than the hottest is folded even if there is room, to avoid clutter.
constexpr std::uint64_t kNegligibleRatio = 1000;

/// A spanning tree of the blocks, made of the hottest edges.
struct HotTree {
  std::vector<BlockId> order;    // a parent comes before its children
  std::vector<BlockId> parents;  // for each block; the entry for those that nothing reaches
  std::vector<bool> in_tree;
};

HotTree grow_hot_tree(const FunctionProfile& function) {
  const Cfg& cfg = function.cfg;
  HotTree tree{.parents = std::vector(cfg.blocks.size(), cfg.entry), .in_tree = std::vector(cfg.edges.size(), false)};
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
      tree.in_tree[next.edge] = true;
      reach(next.to);
    }
  };

  grow_from(cfg.entry);
  for (std::size_t i = 0; i < cfg.blocks.size(); ++i) {
    if (!reached[i]) grow_from(block_id(i));
  }
  return tree;
}

/// The blocks with over 2% of the time, most first. A block that seldom runs can have that, through a cache miss.
std::vector<BlockId> slowest_blocks(const FunctionProfile& function, std::vector<BlockId> blocks) {
  constexpr std::uint64_t kSlowBlockRatio = 50;
  const std::uint64_t threshold = totals_of(function).samples / kSlowBlockRatio;
  const auto samples = [&](BlockId id) { return function.blocks[index_of(id)].samples; };
  std::erase_if(blocks, [&](BlockId id) { return samples(id) <= threshold; });
  std::ranges::stable_sort(blocks, std::greater{}, samples);
  return blocks;
}

/// The hottest switch and its likely cases. By count alone, the inner loops of a few cases would crowd out the others.
std::vector<BlockId> likely_cases(const FunctionProfile& function, std::vector<BlockId> hottest_first) {
  constexpr double kMinCaseProbability = 0.02;
  const auto dispatch = std::ranges::find_if(hottest_first, [&](BlockId id) {
    return function.cfg.block(id).edge_count > 2 && !function.blocks[index_of(id)].infrequent;
  });
  if (dispatch == hottest_first.end()) return {};
  std::vector is_likely(hottest_first.size(), false);
  std::size_t index = function.cfg.block(*dispatch).first_edge;
  for (const Edge& edge : function.cfg.edges_from(*dispatch)) {
    if (function.edges[index++].probability < kMinCaseProbability || !edge.to) continue;
    is_likely[index_of(edge.from)] = is_likely[index_of(*edge.to)] = true;
  }
  std::erase_if(hottest_first, [&](BlockId id) { return !is_likely[index_of(id)]; });
  return hottest_first;
}

/// Sets `reveal_order` and `shown_count`. Among blocks of equal count, the earlier in `blocks` comes first.
Folding order_blocks(const FunctionProfile& function, std::vector<BlockId> blocks, std::size_t max_blocks) {
  std::ranges::stable_sort(blocks, std::greater{}, [&](BlockId id) { return function.blocks[index_of(id)].count; });
  std::vector<BlockId> order;
  std::vector is_ordered(blocks.size(), false);
  const auto append = [&](const std::vector<BlockId>& candidates, std::size_t limit) {
    for (const BlockId id : candidates) {
      if (limit == 0 || is_ordered[index_of(id)]) continue;
      is_ordered[index_of(id)] = true;
      order.push_back(id);
      --limit;
    }
  };
  const std::uint64_t negligible = totals_of(function).hottest.value.value() / kNegligibleRatio;
  std::vector<BlockId> notable = blocks;
  std::erase_if(notable, [&](BlockId id) {
    const BlockProfile& block = function.blocks[index_of(id)];
    return block.infrequent && block.count.value() <= negligible;
  });

  const std::size_t room = std::clamp<std::size_t>(max_blocks, 1, blocks.size());
  append({function.cfg.entry}, 1);
  append(slowest_blocks(function, blocks), (room + 3) / 4);
  append(likely_cases(function, blocks), room / 4);
  append(notable, notable.size());
  const std::size_t shown_count = room == blocks.size() ? room : std::min(room, order.size());
  append(blocks, blocks.size());
  return {.reveal_order = std::move(order), .shown_count = shown_count};
}

}  // namespace

Folding fold_cold_blocks(const FunctionProfile& function, std::size_t max_blocks) {
  HotTree tree = grow_hot_tree(function);
  Folding folding = order_blocks(function, tree.order, max_blocks);
  std::vector is_shown(tree.order.size(), false);
  for (std::size_t i = 0; i < folding.shown_count; ++i) is_shown[index_of(folding.reveal_order[i])] = true;
  folding.owners.resize(tree.order.size());
  for (const BlockId id : tree.order) {
    folding.owners[index_of(id)] = is_shown[index_of(id)] ? id : folding.owners[index_of(tree.parents[index_of(id)])];
  }
  folding.in_tree = std::move(tree.in_tree);
  return folding;
}

void BlockTotals::add(const BlockProfile& block) {
  ++blocks;
  executions += block.count.to_double();
  samples = saturating_add(samples, block.samples);
  hottest.raise_to(Count::of(block));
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
