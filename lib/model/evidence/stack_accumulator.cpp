#include "model/evidence/stack_accumulator.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <ranges>
#include <tuple>
#include <utility>

#include "model/profile/frequency.h"

namespace cfgprof {
namespace {

/// Of a stack that is too deep. The outermost frames say what the thread is for, and the innermost what it is doing.
constexpr std::size_t kOutermostFramesKept = 64;

auto key_of_frame(const StackFrame& frame) { return std::tie(frame.parent, frame.kind, frame.at); }

/// The children of every frame, but only those that lead to a sample, ordered as siblings are.
class ChildrenInUse {
 public:
  explicit ChildrenInUse(const std::vector<StackFrame>& frames) : starts_(frames.size() + 1) {
    // A counting sort by parent. Children come after their parent, so going backwards counts them first.
    std::vector<std::uint32_t> used;
    for (auto id = static_cast<std::uint32_t>(frames.size()); id-- > 0;) {
      const StackFrame& frame = frames[id];
      if (frame.parent == StackFrame::kNoParent || (starts_[id] == 0 && frame.count == 0 && frame.weight == 0))
        continue;
      used.push_back(id);
      ++starts_[frame.parent];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    children_.resize(used.size());
    for (const std::uint32_t id : used) children_[--starts_[frames[id].parent]] = id;
    for (std::uint32_t parent = 0; parent < frames.size(); ++parent) {
      std::ranges::sort(of(parent), {}, [&](std::uint32_t id) { return key_of_frame(frames[id]); });
    }
  }

  std::span<std::uint32_t> of(std::uint32_t parent) {
    return std::span(children_).subspan(starts_[parent], starts_[parent + 1] - starts_[parent]);
  }

 private:
  std::vector<std::uint32_t> starts_;  // in `children_`, for each frame
  std::vector<std::uint32_t> children_;
};

}  // namespace

StackAccumulator::FrameId StackAccumulator::thread(std::string_view name) {
  if (const auto known = threads_.find(name); known != threads_.end()) return known->second;
  frames_.push_back({.kind = FrameKind::Thread});
  return threads_[std::string(name)] = static_cast<FrameId>(frames_.size() - 1);
}

StackAccumulator::FrameId& StackAccumulator::slot_of(const StackFrame& frame) {
  std::uint64_t hash = (raw(frame.at.offset) + static_cast<std::uint64_t>(frame.kind)) * 0x9e3779b97f4a7c15U;
  hash = (hash ^ (hash >> 29) ^ (index_of(frame.at.module) << 32) ^ frame.parent) * 0xc2b2ae3d27d4eb4fU;
  for (std::size_t slot = hash >> 32;; ++slot) {
    FrameId& id = slots_[slot & (slots_.size() - 1)];
    if (id == kFreeSlot || key_of_frame(frames_[id]) == key_of_frame(frame)) return id;
  }
}

StackAccumulator::FrameId StackAccumulator::child(FrameId parent, FrameKind kind, CodeLocation at) {
  if (slots_.size() <= 2 * frames_.size()) {
    slots_.assign(std::bit_ceil((2 * frames_.size()) + 16), kFreeSlot);
    for (FrameId id = 0; id < frames_.size(); ++id) {
      if (frames_[id].kind != FrameKind::Thread) slot_of(frames_[id]) = id;
    }
  }
  const StackFrame frame{parent, kind, at};
  FrameId& id = slot_of(frame);
  if (id == kFreeSlot) {
    id = static_cast<FrameId>(frames_.size());
    frames_.push_back(frame);
  }
  return id;
}

StackAccumulator::FrameId StackAccumulator::stack(std::string_view thread_name, bool is_truncated,
                                                  std::span<const CodeLocation> code) {
  FrameId frame = thread(thread_name);
  const auto descend = [&](std::span<const CodeLocation> part) {
    for (const CodeLocation at : std::views::reverse(part)) frame = child(frame, FrameKind::Code, at);
  };
  if (is_truncated) frame = child(frame, FrameKind::Truncated);
  if (code.size() > kMaxStackDepth) {
    descend(code.last(kOutermostFramesKept));
    frame = child(frame, FrameKind::Folded);
    code = code.first(kMaxStackDepth - kOutermostFramesKept - 1);
  }
  descend(code);
  return frame;
}

void StackAccumulator::add(FrameId innermost, std::uint64_t count, double weight) {
  StackFrame& frame = frames_[innermost];
  frame.count = saturating_add(frame.count, count);
  frame.weight += weight;
}

void StackAccumulator::add(const StackTree& tree, const std::function<CodeLocation(CodeLocation)>& relocate) {
  std::vector<FrameId> ids;
  ids.reserve(tree.frames.size());
  for (const StackFrame& frame : tree.frames) {
    const bool moves = relocate && frame.kind == FrameKind::Code;
    ids.push_back(frame.kind == FrameKind::Thread
                      ? thread(tree.threads[raw(frame.at.offset)])
                      : child(ids[frame.parent], frame.kind, moves ? relocate(frame.at) : frame.at));
    add(ids.back(), frame.count, frame.weight);
  }
}

StackTree StackAccumulator::take() {
  slots_ = std::vector<FrameId>();
  std::vector<StackFrame> frames = std::exchange(frames_, {});
  ChildrenInUse children(frames);

  StackTree tree;
  tree.frames.reserve(frames.size());
  std::vector<std::pair<FrameId, std::uint32_t>> waiting;  // a frame, and its parent's position in the tree
  for (const auto& [name, root] : std::exchange(threads_, {})) {
    if (children.of(root).empty() && frames[root].count == 0 && frames[root].weight == 0) continue;
    waiting.emplace_back(root, StackFrame::kNoParent);
    while (!waiting.empty()) {
      const auto [id, parent] = waiting.back();
      waiting.pop_back();
      const auto position = static_cast<std::uint32_t>(tree.frames.size());
      StackFrame& frame = tree.frames.emplace_back(frames[id]);
      frame.parent = parent;
      if (id == root) frame.at.offset = FileOffset{tree.threads.size()};
      for (const FrameId below : std::views::reverse(children.of(id))) waiting.emplace_back(below, position);
    }
    tree.threads.push_back(name);
  }
  return tree;
}

}  // namespace cfgprof
