#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "model/evidence/stack_accumulator.h"

// The number of distinct stacks has no bound of its own, so whatever sums stacks folds them to a limit.

namespace cfgprof {

/// The thread that stands for many light ones.
constexpr std::string_view kOtherThreads = "[other threads]";

/// The limit for one series in a batch, and for one source in what a reader returns.
constexpr std::size_t kMaxTreeFrames = 500'000;
/// The highest limit for one series in a rolled-up window or a shipment. It bounds the daemon's memory.
constexpr std::size_t kMaxRolledUpFrames = 32'768;

/// The limit for one series in a rolled-up window or a shipment. It grows as the precision of the samples does.
std::size_t rolled_up_frame_limit(std::uint64_t samples);

/// Shrinks a tree to at most `max_frames`, which must leave room for four stacks of the greatest depth.
///
/// Neighbouring stacks that together weigh no more than a threshold give their count and weight to one of them, chosen
/// in proportion to its weight. So every stack that remains was seen, totals are exact, no stack is favoured, and the
/// weight below any frame moves by less than two thresholds. Nothing moves between threads, between whole and truncated
/// stacks, or to or from counted time. But if threads lighter than the threshold would take half of the room, they
/// first become `kOtherThreads`.
///
/// Returns the threshold, or 0 if the tree fitted already.
double fold_stacks(StackTree& tree, std::size_t max_frames);

/// Sums any number of trees, in memory that is in proportion to `max_frames`. Once the sum has had to be folded,
/// further trees are folded with its threshold before they are added, which is many times quicker than adding all their
/// frames.
class StackSum {
 public:
  explicit StackSum(std::size_t max_frames = kMaxTreeFrames) : max_frames_(max_frames) {}

  void add(const StackTree& tree);
  /// Moves the sum out, folded to `max_frames`.
  StackTree take();
  /// Likewise, but folded to `rolled_up_frame_limit`.
  StackTree take_rolled_up();

 private:
  std::size_t max_frames_;
  double threshold_ = 0;  // of the last folding of the sum
  StackAccumulator sums_;
};

}  // namespace cfgprof
