#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "binary/isa/decoded_instruction.h"

namespace cfgprof {

/// A position in `InstructionGraph::code()`.
using InstructionIndex = std::uint32_t;

/// A function's instructions, and the control-flow edges between them that are known so far.
class InstructionGraph {
 public:
  /// `code` is sorted by address.
  explicit InstructionGraph(std::vector<DecodedInstruction> code) : code_(std::move(code)), nodes_(code_.size()) {}

  [[nodiscard]] std::span<const DecodedInstruction> code() const { return code_; }
  [[nodiscard]] const DecodedInstruction& operator[](InstructionIndex at) const { return code_[at]; }
  [[nodiscard]] InstructionIndex size() const { return static_cast<InstructionIndex>(code_.size()); }
  /// The instruction that holds this address.
  [[nodiscard]] std::optional<InstructionIndex> holding(ElfAddress address) const;
  [[nodiscard]] std::optional<InstructionIndex> starting_at(ElfAddress address) const;
  /// Whether another instruction begins where this one ends.
  [[nodiscard]] bool has_neighbour(InstructionIndex at) const {
    return at + 1 < size() && code_[at].end() == code_[at + 1].address();
  }

  void add_fallthrough(InstructionIndex to) { nodes_[to].fallen_into = true; }
  void add_jump(InstructionIndex from, InstructionIndex to);
  /// Keeps only the first few edges to each target: an interpreter has thousands, which all carry the same values.
  void add_table_jump(InstructionIndex from, InstructionIndex to);

  [[nodiscard]] bool is_fallen_into(InstructionIndex at) const { return nodes_[at].fallen_into; }
  [[nodiscard]] bool is_jumped_to(InstructionIndex at) const { return nodes_[at].last_jump != kNone; }

  /// Calls `visit(predecessor, jumped)`.
  template <typename Visit>
  void for_each_predecessor(InstructionIndex at, const Visit& visit) const {
    if (nodes_[at].fallen_into) visit(at - 1, false);
    for (std::uint32_t jump = nodes_[at].last_jump; jump != kNone; jump = jumps_[jump].previous) {
      visit(jumps_[jump].from, true);
    }
  }

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX;
  struct Node {
    std::uint32_t last_jump = kNone;  // in jumps_
    std::uint8_t table_jumps = 0;
    bool fallen_into = false;
  };
  struct Jump {
    InstructionIndex from = 0;
    std::uint32_t previous = kNone;  // the jump to the same target that was added before
  };

  std::vector<DecodedInstruction> code_;
  std::vector<Node> nodes_;
  std::vector<Jump> jumps_;
};

}  // namespace cfgprof
