#pragma once

#include <cstdint>
#include <unordered_map>

#include "model/profile/stacks/flame_graph.h"

namespace cfgprof {

/// Builds the frames of a flame graph, in which equal paths are one frame. The root is frame 0.
class FrameMerger {
 public:
  explicit FrameMerger(std::uint32_t root_function) : frames_{{.function = root_function}} {}

  std::uint32_t child(std::uint32_t parent, std::uint32_t function);
  /// Adds stacks that end at the frame.
  void add(std::uint32_t frame, double amount, std::uint64_t samples);
  /// As they arrived, parents first. They do not include their callees' time yet.
  [[nodiscard]] FlameFrames& frames() { return frames_; }

  /// Sums and sorts the frames, and drops those with no time.
  FlameFrames finish() &&;

 private:
  FlameFrames frames_;
  std::unordered_map<std::uint64_t, std::uint32_t> children_;  // by parent and function
};

}  // namespace cfgprof
