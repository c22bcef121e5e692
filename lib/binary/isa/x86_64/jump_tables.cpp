#include "binary/isa/x86_64/jump_tables.h"

#include <algorithm>

#include "binary/isa/x86_64/index_bound.h"

namespace cfgprof {

namespace {

constexpr std::int64_t kEntriesPerInstruction = 256;
/// Smaller numbers are sizes and field offsets.
constexpr std::int64_t kLowestAddress = 0x200;

/// Reading one entry of a table does not count.
bool takes_address(const DecodedInstruction& instruction, const Operand& operand) {
  if (operand.is_constant()) return instruction.opcode == Opcode::Copy;
  return operand.is_memory() && operand.base == Register::None &&
         (instruction.opcode == Opcode::LoadAddress || operand.index != Register::None);
}

std::vector<std::uint64_t> references_of(const InstructionGraph& graph) {
  std::vector<std::uint64_t> references;
  for (const DecodedInstruction& instruction : graph.code()) {
    for (const Operand& operand : {instruction.first, instruction.second}) {
      if (operand.value >= kLowestAddress && takes_address(instruction, operand)) references.push_back(operand.value);
    }
  }
  std::ranges::sort(references);
  references.erase(std::ranges::unique(references).begin(), references.end());
  return references;
}

std::vector<JumpTarget> counted(std::vector<InstructionIndex> targets) {
  std::ranges::sort(targets);
  std::vector<JumpTarget> result;
  for (const InstructionIndex to : targets) {
    if (!result.empty() && result.back().to == to) {
      ++result.back().cases;
    } else {
      result.push_back({to});
    }
  }
  return result;
}

bool is_end_of_code(const InstructionGraph& graph, ElfAddress address) {
  return !graph.holding(address) && graph.holding(ElfAddress{raw(address) - 1});
}

/// Whether the frame has just been taken down, which makes the jump a tail call.
bool follows_epilogue(const InstructionGraph& graph, InstructionIndex jump) {
  constexpr InstructionIndex kMaxDistance = 6;
  for (InstructionIndex at = jump; jump - at < kMaxDistance && graph.is_fallen_into(at); --at) {
    const DecodedInstruction& earlier = graph[at - 1];
    if (earlier.is_call() || earlier.is_direct_jump()) break;
    if (earlier.writes(Register::Rsp)) return earlier.opcode == Opcode::Pop || earlier.opcode == Opcode::Add;
  }
  return false;
}

}  // namespace

JumpResolver::JumpResolver(const InstructionGraph& graph, ElfAddress entry, ReadData read)
    : graph_(graph),
      entry_(entry),
      read_(std::move(read)),
      tracer_(graph),
      references_(references_of(graph)),
      entries_left_((kEntriesPerInstruction * graph.size()) + (4 * kMaxTableEntries)) {}

std::vector<JumpTarget> JumpResolver::resolve(InstructionIndex jump) {
  Targets targets;
  for (const SymbolicValue& value : tracer_.values_of(jump, graph_[jump].first)) {
    if (value.kind == SymbolicValue::Kind::Entry) read_table(value, targets);
    if (value.kind != SymbolicValue::Kind::Constant) continue;
    if (const std::optional<InstructionIndex> to = label_at(ElfAddress{value.constant})) targets.push_back(*to);
  }
  return counted(std::move(targets));
}

std::vector<JumpTarget> JumpResolver::labels_for(InstructionIndex jump) {
  if (follows_epilogue(graph_, jump)) return {};
  if (!labels_) labels_ = find_labels();
  return *labels_;
}

void JumpResolver::read_table(const SymbolicValue& entry, Targets& targets) {
  if (entry.width == 0 || entry.width > 8 || (entry.width < 4 && entry.constant == 0)) return;
  const std::optional<IndexBound> bound = bound_of(graph_, entry.index);
  const bool checked = bound && bound->checked && bound->count <= kMaxTableEntries;
  const std::uint64_t count = std::min(checked ? kMaxTableEntries : room_for(entry), bound ? bound->count : UINT64_MAX);
  if (checked) switch_tables_.push_back(entry.table);
  for (std::uint64_t position = 0; position < count && entries_left_ > 0; ++position) {
    --entries_left_;
    const std::optional<ElfAddress> address = read_entry(entry, position);
    if (!address) break;
    if (const std::optional<InstructionIndex> to = label_at(*address)) {
      if (!checked && belongs_to_next_table(entry, position, *to)) break;
      targets.push_back(*to);
      continue;
    }
    // A case that cannot happen may be null, or lead to the very end of the function.
    const bool is_hole = raw(*address) == 0 ? bound.has_value() : is_end_of_code(graph_, *address);
    if (!checked && !is_hole) break;
  }
}

std::optional<ElfAddress> JumpResolver::read_entry(const SymbolicValue& entry, std::uint64_t position) const {
  std::optional<std::uint64_t> value = read_(ElfAddress{entry.table + (position * entry.stride)}, entry.width);
  if (!value) return std::nullopt;
  if (const int unused = 64 - (8 * entry.width); entry.is_signed && unused > 0 && unused < 64) {
    value = static_cast<std::int64_t>(*value << unused) >> unused;
  }
  return ElfAddress{entry.constant + *value};
}

/// A table ends, at the latest, where the function's next one may begin.
std::uint64_t JumpResolver::room_for(const SymbolicValue& entry) const {
  const auto next = std::ranges::lower_bound(references_, entry.table + entry.stride);
  return next == references_.end() ? kMaxTableEntries
                                   : std::min(kMaxTableEntries, (*next - entry.table) / entry.stride);
}

/// The next function's table is relative to its own start. Read as part of ours, its entries point a little before
/// their labels, and so can point into our last few instructions.
bool JumpResolver::belongs_to_next_table(const SymbolicValue& entry, std::uint64_t position,
                                         InstructionIndex to) const {
  if (entry.constant != entry.table || graph_.holding(graph_[to].address() + (position * entry.stride))) return false;
  if (to == 0 || graph_.is_jumped_to(to)) return false;
  const DecodedInstruction& before = graph_[to - 1];
  return before.falls_through() && !before.is_padding() && !before.is_call() && !before.is_direct_jump();
}

std::optional<InstructionIndex> JumpResolver::label_at(ElfAddress address) const {
  const std::optional<InstructionIndex> at = graph_.starting_at(address);
  return at && graph_[*at].is_valid() && address != entry_ ? at : std::nullopt;
}

std::vector<JumpTarget> JumpResolver::find_labels() {
  std::ranges::sort(switch_tables_);
  Targets labels;
  for (const std::uint64_t reference : references_) {
    if (const std::optional<InstructionIndex> label = label_at(ElfAddress{reference})) {
      labels.push_back(*label);
    } else if (!std::ranges::binary_search(switch_tables_, reference)) {
      read_table({.kind = SymbolicValue::Kind::Entry, .width = 8, .table = reference, .stride = 8}, labels);
    }
  }
  std::vector<JumpTarget> targets = counted(std::move(labels));
  for (JumpTarget& target : targets) target.cases = 1;
  return targets;
}

}  // namespace cfgprof
