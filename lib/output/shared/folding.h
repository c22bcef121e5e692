#pragma once

#include <cstddef>
#include <vector>

#include "model/profile/profile.h"

namespace cfgprof {

/// Which blocks a view has room for, and where the others go.
///
/// The blocks are spanned by a tree that grows from the entry along the hottest edge in reach. A folded block belongs
/// to the nearest shown block above it in that tree, so there are no more folds than shown blocks, and each fold hangs
/// beside the place where the cold path leaves the hot one.
struct Folding {
  std::vector<BlockId> owners;  // for each block; a shown block owns itself
  std::vector<bool> in_tree;    // for each edge

  [[nodiscard]] bool shows(BlockId block) const { return owners[index_of(block)] == block; }
};

/// Shows every block if there are at most `max_blocks`; otherwise the entry and the hottest.
Folding fold_cold_blocks(const FunctionProfile& function, std::size_t max_blocks);

/// What some blocks add up to.
struct BlockTotals {
  std::size_t blocks = 0;
  double executions = 0;
  std::uint64_t samples = 0;
  Frequency hottest;

  void add(const BlockProfile& block);
};

BlockTotals totals_of(const FunctionProfile& function);
BlockTotals folded_totals(const FunctionProfile& function, const Folding& folding);

}  // namespace cfgprof
