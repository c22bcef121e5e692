#pragma once

#include <functional>
#include <map>
#include <span>
#include <string_view>

#include "model/evidence/stack_tree.h"

namespace cfgprof {

/// Builds a `StackTree` by summing the stacks that are equal.
class StackAccumulator {
 public:
  using FrameId = std::uint32_t;

  // Each of these adds the frame if it is new.
  FrameId thread(std::string_view name);
  FrameId child(FrameId parent, FrameKind kind, CodeLocation at = {});
  /// The innermost frame of a whole stack. `code` is innermost first, and is folded to kMaxStackDepth.
  FrameId stack(std::string_view thread_name, bool is_truncated, std::span<const CodeLocation> code);

  void add(FrameId innermost, std::uint64_t count, double weight);
  /// Adds all stacks of a tree. `relocate`, if given, says where each of its code frames belongs in this one.
  void add(const StackTree& tree, const std::function<CodeLocation(CodeLocation)>& relocate = {});

  [[nodiscard]] std::size_t frame_count() const { return frames_.size(); }

  /// Moves the sums out. Frames that lead to no sample are left out.
  StackTree take();

 private:
  static constexpr FrameId kFreeSlot = UINT32_MAX;

  FrameId& slot_of(const StackFrame& frame);

  std::map<std::string, FrameId, std::less<>> threads_;
  std::vector<StackFrame> frames_;  // in the order of their arrival
  std::vector<FrameId> slots_;      // a hash table of all but the threads, which needs no second copy of their keys
};

}  // namespace cfgprof
