#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "model/profile/count.h"
#include "model/profile/profile.h"
#include "output/shared/folding.h"

namespace cfgprof {

/// A node of the picture.
struct Node {
  enum class Kind : std::uint8_t {
    Block,    // `index` is the block
    Fold,     // `index` is the block that owns it
    Outside,  // where an edge leaves the function; `index` is the edge
  };
  Kind kind = Kind::Block;
  std::size_t index = 0;

  friend auto operator<=>(const Node&, const Node&) = default;
};

/// An edge between shown blocks, or all the edges between a shown block and a fold.
struct Arrow {
  Node from;
  Node to;
  std::size_t hottest_edge = 0;
  std::size_t edges = 0;
  Count count;
  double probability = 0;         // out of a fold, its share of all that leaves the fold
  std::optional<Interval> doubt;  // of the probability
  bool in_tree = false;
};

/// The edges out of one block that get no arrow.
struct UndrawnEdges {
  std::size_t edges = 0;
  double probability = 0;
};

/// The nodes and arrows of a function's picture: few enough to be laid out in seconds, and to be readable.
struct Drawing {
  Folding folding;
  std::vector<BlockId> blocks;              // the entry first, so that Graphviz breaks cycles at their back edges
  std::map<BlockId, BlockTotals> folds;     // by the shown block that owns the fold
  std::vector<Arrow> arrows;                // hottest first
  std::map<BlockId, UndrawnEdges> undrawn;  // the edges out of shown blocks that have no arrow
};

Drawing plan_drawing(const FunctionProfile& function, std::size_t max_blocks);

}  // namespace cfgprof
