#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/code/cfg.h"

namespace cfgprof {

enum class LoopId : std::uint32_t {};
constexpr std::size_t index_of(LoopId id) { return static_cast<std::size_t>(id); }

struct Loop {
  BlockId header{};
  std::optional<LoopId> parent;
  std::uint32_t depth = 1;   // 1 for an outermost loop
  bool irreducible = false;  // it can also be entered at a block other than its header

  friend bool operator==(const Loop&, const Loop&) = default;
};

/// A function's loops, and how they nest.
struct LoopForest {
  std::vector<Loop> loops;                       // a loop comes before the loops nested in it
  std::vector<std::optional<LoopId>> innermost;  // for each block

  [[nodiscard]] std::optional<LoopId> loop_of(BlockId block) const {
    return loops.empty() ? std::nullopt : innermost[index_of(block)];
  }
  /// Whether the block is in the loop, or in one nested in it.
  [[nodiscard]] bool contains(LoopId loop, BlockId block) const {
    std::optional<LoopId> around = loop_of(block);
    while (around && *around != loop) around = loops[index_of(*around)].parent;
    return around.has_value();
  }

  friend bool operator==(const LoopForest&, const LoopForest&) = default;
};

}  // namespace cfgprof
