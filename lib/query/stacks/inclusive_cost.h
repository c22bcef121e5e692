#pragma once

#include <cstdint>
#include <vector>

#include "base/result.h"
#include "model/evidence/stack_tree.h"

namespace cfgprof {

/// The stacks that pass through one frame. A tree is in depth-first order, so their frames are consecutive.
struct Subtree {
  std::uint32_t first = 0;
  std::uint32_t end = 0;
  double cost = 0;
};

/// For each of the tree's frames.
std::vector<Subtree> subtrees_of(const StackTree& tree);

/// The cost of the stacks that hold something, such as a function. A stack that holds it twice counts once.
class InclusiveCost {
 public:
  /// Call this in the tree's order, for each frame that has the thing. Returns the cost that was not counted before.
  double add(const Subtree& frame) {
    if (frame.first < counted_until_) return 0;
    counted_until_ = frame.end;
    cost_ += frame.cost;
    return frame.cost;
  }

  [[nodiscard]] double cost() const { return cost_; }

 private:
  std::uint32_t counted_until_ = 0;
  double cost_ = 0;
};

/// An inclusive cost as a share. `own_share` comes from ticks, which keep the detail that stacks lose when they are
/// folded, so it is the least that the result can be.
double inclusive_share_of(double cost, double total, double own_share);

/// Says that `--inclusive` needs stacks, and how to get them.
Failure no_stacks_to_include();

/// Warns if so many of the stacks are cut that callers' inclusive shares are clearly too low.
void warn_of_cut_stacks(const StackTree& tree);

}  // namespace cfgprof
