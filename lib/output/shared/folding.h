#pragma once

#include <cstddef>
#include <vector>

#include "model/profile/count.h"
#include "model/profile/profile.h"

namespace cfgprof {

/// Which of a function's blocks are shown, and which fold holds each of the others. Every view takes this from here:
/// the explorer is given `reveal_order`, and goes further along it when the user unfolds.
///
/// The blocks are spanned by a tree that grows from the entry, always along the hottest edge that leaves it. A folded
/// block belongs to the nearest shown block above it in that tree, so there are no more folds than shown blocks, and
/// each fold is drawn beside the place where the cold path leaves the hot one.
struct Folding {
  std::vector<BlockId> reveal_order;  // every block once, the most important first
  std::size_t shown_count = 0;        // the blocks shown are this many from the start of `reveal_order`
  std::vector<BlockId> owners;        // for each block; a shown block owns itself
  std::vector<bool> in_tree;          // for each edge

  [[nodiscard]] bool shows(BlockId block) const { return owners[index_of(block)] == block; }
};

/// Shows every block if there are at most `max_blocks`. Otherwise it shows up to that many, in this order: the entry;
/// the blocks that take most time; the likely cases of the hottest switch; and the hottest of the rest.
Folding fold_cold_blocks(const FunctionProfile& function, std::size_t max_blocks);

/// The sums over a set of blocks.
struct BlockTotals {
  std::size_t blocks = 0;
  double executions = 0;
  std::uint64_t samples = 0;
  Count hottest;

  void add(const BlockProfile& block);
};

BlockTotals totals_of(const FunctionProfile& function);
BlockTotals folded_totals(const FunctionProfile& function, const Folding& folding);

}  // namespace cfgprof
