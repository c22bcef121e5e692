#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/evidence/location.h"

namespace cfgprof {

/// Databases hold these numbers, so none may change.
enum class FrameKind : std::uint8_t {
  Thread,     // every root, and only a root
  Truncated,  // directly below a thread: the callers that were not found
  Folded,     // the middle of a stack that is too deep
  Code,
};

/// A stack with more frames than this loses its middle.
constexpr std::size_t kMaxStackDepth = 256;

/// One frame, shared by all the stacks that agree from their thread down to it.
struct StackFrame {
  static constexpr std::uint32_t kNoParent = UINT32_MAX;

  std::uint32_t parent = kNoParent;  // an earlier position in `StackTree::frames`
  FrameKind kind = FrameKind::Code;
  /// For code, the sampled instruction, or a byte of the call. For a thread, `offset` is a position in
  /// `StackTree::threads`. Otherwise it is all zeros.
  CodeLocation at;
  // Of the samples whose stacks end here, as in their ticks.
  std::uint64_t count = 0;
  double weight = 0;

  friend bool operator==(const StackFrame&, const StackFrame&) = default;
};

/// The call stacks of some samples. If their source has no stacks, the tree holds only threads.
///
/// It is in a canonical order: depth first, with threads ordered by name and other siblings by kind and location.
struct StackTree {
  std::vector<std::string> threads;  // their names, sorted
  std::vector<StackFrame> frames;

  friend bool operator==(const StackTree&, const StackTree&) = default;
};

}  // namespace cfgprof
