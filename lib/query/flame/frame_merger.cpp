#include "query/flame/frame_merger.h"

#include <algorithm>

#include "model/profile/frequency.h"

namespace cfgprof {

std::uint32_t FrameMerger::child(std::uint32_t parent, std::uint32_t function) {
  const auto [entry, is_new] =
      children_.try_emplace((std::uint64_t{parent} << 32) | function, static_cast<std::uint32_t>(frames_.size()));
  if (is_new) frames_.push_back({.parent = parent, .depth = frames_[parent].depth + 1, .function = function});
  return entry->second;
}

void FrameMerger::add(std::uint32_t frame, double amount, std::uint64_t samples) {
  frames_[frame].self += amount;
  frames_[frame].total += amount;
  frames_[frame].samples = saturating_add(frames_[frame].samples, samples);
}

FlameFrames FrameMerger::finish() && {
  std::vector<std::vector<std::uint32_t>> children(frames_.size());
  for (auto id = static_cast<std::uint32_t>(frames_.size() - 1); id > 0; --id) {
    const FlameFrame& frame = frames_[id];
    FlameFrame& parent = frames_[frame.parent];
    parent.total += frame.total;
    parent.samples = saturating_add(parent.samples, frame.samples);
    if (frame.total > 0) children[frame.parent].push_back(id);
  }
  FlameFrames sorted;
  sorted.reserve(frames_.size());
  std::vector<std::pair<std::uint32_t, std::uint32_t>> waiting{{0, 0}};  // a frame, and its parent's place in `sorted`
  while (!waiting.empty()) {
    const auto [id, parent] = waiting.back();
    waiting.pop_back();
    // The last is taken first. Of equally wide ones, that is the first to have arrived.
    std::ranges::stable_sort(children[id], {}, [&](std::uint32_t each) { return frames_[each].total; });
    for (const std::uint32_t each : children[id]) waiting.emplace_back(each, sorted.size());
    sorted.emplace_back(frames_[id]).parent = parent;
  }
  return sorted;
}

}  // namespace cfgprof
