#include "model/evidence/stack_folding.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>

#include "model/profile/frequency.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMinRolledUpFrames = 4096;
constexpr double kFramesPerRootOfSamples = 16;
constexpr double kMinThresholdGrowth = 1.25;

/// A stack that folding keeps, with all that it was given.
struct KeptStack {
  std::uint32_t innermost = 0;
  std::uint64_t count = 0;
  double weight = 0;
};

/// The outcome of folding a tree with one threshold.
class Folding {
 public:
  Folding(const StackTree& tree, double threshold)
      : tree_(tree), threshold_(threshold), is_kept_(tree.frames.size()), threads_(tree.threads.size()) {
    bool is_truncated = false;
    for (std::uint32_t position = 0; position < tree.frames.size(); ++position) {
      const StackFrame& frame = tree.frames[position];
      if (frame.kind == FrameKind::Thread) {
        close_group();
        thread_ = raw(frame.at.offset);
        if (frame.count != 0 || frame.weight != 0) keep({position, frame.count, frame.weight});
        continue;
      }
      const bool is_outermost = tree.frames[frame.parent].kind == FrameKind::Thread;
      if (is_outermost && is_truncated != (frame.kind == FrameKind::Truncated)) {
        close_group();
        is_truncated = !is_truncated;
      }
      if (frame.count == 0 && frame.weight == 0) continue;
      if (frame.weight >= threshold || (is_outermost && frame.count == 0)) {
        keep({position, frame.count, frame.weight});
      } else {
        gather(position);
      }
    }
    close_group();
  }

  [[nodiscard]] std::size_t frame_count() const { return frame_count_; }
  [[nodiscard]] bool is_light(std::size_t thread) const { return threads_[thread].weight < threshold_; }

  [[nodiscard]] std::size_t frames_of_light_threads() const {
    std::size_t frames = 0;
    for (std::size_t thread = 0; thread < threads_.size(); ++thread) {
      if (is_light(thread)) frames += threads_[thread].frames;
    }
    return frames;
  }

  /// Every thread keeps a stack, so the threads are those of the original.
  [[nodiscard]] std::vector<StackFrame> frames() const {
    std::vector<StackFrame> frames;
    frames.reserve(frame_count_);
    std::vector<std::uint32_t> moved_to(is_kept_.size());
    for (std::size_t position = 0; position < is_kept_.size(); ++position) {
      if (!is_kept_[position]) continue;
      const StackFrame& frame = tree_.frames[position];
      moved_to[position] = static_cast<std::uint32_t>(frames.size());
      frames.push_back({frame.kind == FrameKind::Thread ? frame.parent : moved_to[frame.parent], frame.kind, frame.at});
    }
    for (const KeptStack& stack : kept_) {
      frames[moved_to[stack.innermost]].count = stack.count;
      frames[moved_to[stack.innermost]].weight = stack.weight;
    }
    return frames;
  }

 private:
  struct ThreadSize {
    double weight = 0;
    std::size_t frames = 0;
  };

  void gather(std::uint32_t position) {
    const StackFrame& frame = tree_.frames[position];
    if (group_.weight + frame.weight > threshold_) close_group();
    members_.push_back(position);
    group_.count = saturating_add(group_.count, frame.count);
    group_.weight += frame.weight;
  }

  void close_group() {
    if (members_.empty()) return;
    // The hash differs from one folding to the next, so that their errors cancel.
    const std::array seed{group_.weight, threshold_, static_cast<double>(members_.front())};
    double left = group_.weight * 0x1p-53 * static_cast<double>(XXH64(seed.data(), sizeof seed, 0) >> 11);
    for (const std::uint32_t member : members_) {
      group_.innermost = member;
      left -= tree_.frames[member].weight;
      if (left < 0) break;
    }
    keep(std::exchange(group_, {}));
    members_.clear();
  }

  void keep(const KeptStack& stack) {
    kept_.push_back(stack);
    threads_[thread_].weight += stack.weight;
    for (auto at = stack.innermost; at != StackFrame::kNoParent && !is_kept_[at]; at = tree_.frames[at].parent) {
      is_kept_[at] = true;
      ++threads_[thread_].frames;
      ++frame_count_;
    }
  }

  const StackTree& tree_;
  double threshold_;
  std::vector<KeptStack> kept_;
  std::vector<bool> is_kept_;  // for each frame
  std::size_t frame_count_ = 0;
  std::vector<ThreadSize> threads_;
  std::size_t thread_ = 0;  // whose frames are being visited
  KeptStack group_;
  std::vector<std::uint32_t> members_;  // of `group_`
};

/// A threshold below this one would leave too many stacks as they are, or all of them.
double lowest_useful_threshold(const StackTree& tree, std::size_t max_frames) {
  std::vector<double> weights;
  for (const StackFrame& frame : tree.frames) {
    if (frame.weight > 0) weights.push_back(frame.weight);
  }
  if (weights.empty()) return 1;
  const auto last = weights.begin() + static_cast<std::ptrdiff_t>(std::min(max_frames, weights.size() - 1));
  std::ranges::nth_element(weights, last, std::greater());
  return *last;
}

/// False if that would change nothing.
bool merge_light_threads(StackTree& tree, const Folding& folding) {
  bool has_renamed = false;
  for (std::size_t thread = 0; thread < tree.threads.size(); ++thread) {
    if (!folding.is_light(thread) || tree.threads[thread] == kOtherThreads) continue;
    tree.threads[thread] = kOtherThreads;
    has_renamed = true;
  }
  if (!has_renamed) return false;
  StackAccumulator sums;
  sums.add(std::exchange(tree, {}));
  tree = sums.take();
  return true;
}

}  // namespace

std::size_t rolled_up_frame_limit(std::uint64_t samples) {
  const auto frames = static_cast<std::size_t>(kFramesPerRootOfSamples * std::sqrt(static_cast<double>(samples)));
  return std::clamp(frames, kMinRolledUpFrames, kMaxRolledUpFrames);
}

double fold_stacks(StackTree& tree, std::size_t max_frames) {
  if (tree.frames.size() <= max_frames) return 0;
  double total = 0;
  for (const StackFrame& frame : tree.frames) total += frame.weight;
  for (double threshold = lowest_useful_threshold(tree, max_frames);;) {
    const Folding folding(tree, threshold);
    const bool fits = folding.frame_count() <= max_frames;
    if (!fits && folding.frames_of_light_threads() > max_frames / 2 && merge_light_threads(tree, folding)) continue;
    if (fits || threshold > total) {
      tree.frames = folding.frames();
      return threshold;
    }
    threshold *=
        std::max(kMinThresholdGrowth, static_cast<double>(folding.frame_count()) / static_cast<double>(max_frames));
  }
}

void StackSum::add(const StackTree& tree) {
  if (sums_.frame_count() > 2 * max_frames_) {
    StackTree sum = sums_.take();
    threshold_ = fold_stacks(sum, max_frames_);
    sums_.add(sum);
  }
  if (threshold_ == 0) {
    sums_.add(tree);
  } else {
    sums_.add({tree.threads, Folding(tree, threshold_).frames()});
  }
}

StackTree StackSum::take() {
  threshold_ = 0;
  StackTree tree = sums_.take();
  fold_stacks(tree, max_frames_);
  return tree;
}

StackTree StackSum::take_rolled_up() {
  threshold_ = 0;
  StackTree tree = sums_.take();
  std::uint64_t samples = 0;
  for (const StackFrame& frame : tree.frames) samples = saturating_add(samples, frame.count);
  fold_stacks(tree, rolled_up_frame_limit(samples));
  return tree;
}

}  // namespace cfgprof
