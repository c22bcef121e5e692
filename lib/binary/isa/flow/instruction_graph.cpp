#include "binary/isa/flow/instruction_graph.h"

namespace cfgprof {

std::optional<InstructionIndex> InstructionGraph::holding(ElfAddress address) const {
  const auto range_of = [](const DecodedInstruction& each) { return ElfRange{each.address(), each.end()}; };
  const std::optional<std::size_t> at = index_holding(code_, address, range_of);
  return at ? std::optional(static_cast<InstructionIndex>(*at)) : std::nullopt;
}

std::optional<InstructionIndex> InstructionGraph::starting_at(ElfAddress address) const {
  const std::optional<InstructionIndex> at = holding(address);
  return at && code_[*at].address() == address ? at : std::nullopt;
}

void InstructionGraph::add_jump(InstructionIndex from, InstructionIndex to) {
  jumps_.push_back({from, nodes_[to].last_jump});
  nodes_[to].last_jump = static_cast<std::uint32_t>(jumps_.size() - 1);
}

void InstructionGraph::add_table_jump(InstructionIndex from, InstructionIndex to) {
  constexpr int kMaxTableJumpsPerTarget = 4;
  if (nodes_[to].table_jumps == kMaxTableJumpsPerTarget) return;
  ++nodes_[to].table_jumps;
  add_jump(from, to);
}

}  // namespace cfgprof
