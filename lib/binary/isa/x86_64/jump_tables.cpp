#include <algorithm>

#include "binary/isa/x86_64/index_bound.h"
#include "binary/isa/x86_64/value_tracer.h"
#include "binary/isa/x86_64/x86_isa.h"

namespace cfgprof::x86_64 {
namespace {

constexpr std::uint64_t kMaxTableEntries = 65536;
/// Bounds the table entries that are read for one function, in proportion to its size.
constexpr std::int64_t kMaxEntriesPerInstruction = 256;
/// Smaller numbers are sizes and field offsets.
constexpr std::int64_t kMinAddress = 0x200;

/// Whether the operand is the address of a label or a table. A read of a single fixed entry does not count.
bool takes_address(const DecodedInstruction& instruction, const Operand& operand) {
  if (operand.is_constant()) return instruction.opcode == Opcode::Copy;
  return operand.is_memory() && operand.base == Register::None &&
         (instruction.opcode == Opcode::LoadAddress || operand.index != Register::None);
}

std::vector<std::uint64_t> references_of(const InstructionGraph& graph) {
  std::vector<std::uint64_t> references;
  for (const DecodedInstruction& instruction : graph.code()) {
    for (const Operand& operand : {instruction.first, instruction.second}) {
      if (operand.value >= kMinAddress && takes_address(instruction, operand)) references.push_back(operand.value);
    }
  }
  std::ranges::sort(references);
  references.erase(std::ranges::unique(references).begin(), references.end());
  return references;
}

std::vector<JumpTarget> count_cases(std::vector<JumpTarget> targets) {
  std::ranges::stable_sort(targets, {}, &JumpTarget::to);
  std::vector<JumpTarget> result;
  for (const JumpTarget& target : targets) {
    if (!result.empty() && result.back().to == target.to) {
      ++result.back().cases;
    } else {
      result.push_back(target);
    }
  }
  return result;
}

std::optional<std::int32_t> value_of_entry(std::optional<std::int32_t> first, std::uint64_t position) {
  return first ? std::optional(*first + static_cast<std::int32_t>(position)) : std::nullopt;
}

bool is_end_of_code(const InstructionGraph& graph, ElfAddress address) {
  return !graph.holding(address) && graph.holding(ElfAddress{raw(address) - 1});
}

/// Whether the stack frame has just been popped, which makes the jump a tail call.
bool follows_epilogue(const InstructionGraph& graph, InstructionIndex jump) {
  constexpr InstructionIndex kMaxDistance = 6;
  for (InstructionIndex at = jump; jump - at < kMaxDistance && graph.is_fallen_into(at); --at) {
    const DecodedInstruction& earlier = graph[at - 1];
    if (earlier.is_call() || earlier.is_direct_jump()) break;
    if (earlier.writes(kRsp)) return earlier.opcode == Opcode::Pop || earlier.opcode == Opcode::Add;
  }
  return false;
}

/// Resolves an indirect jump by tracing its operand back to a table, and reading that up to the bound of its index.
class TableResolver final : public JumpResolver {
 public:
  TableResolver(const InstructionGraph& graph, ElfAddress entry, ReadData read)
      : graph_(graph),
        entry_(entry),
        read_(std::move(read)),
        tracer_(graph),
        references_(references_of(graph)),
        entries_left_((kMaxEntriesPerInstruction * graph.size()) + (4 * kMaxTableEntries)) {}

  std::vector<JumpTarget> resolve(InstructionIndex jump) override {
    Targets targets;
    for (const SymbolicValue& value : tracer_.trace(jump, graph_[jump].first)) {
      if (value.kind == SymbolicValue::Kind::Entry) read_table(value, targets);
      if (value.kind != SymbolicValue::Kind::Constant) continue;
      if (const std::optional<InstructionIndex> to = label_at(ElfAddress{value.constant})) targets.push_back({*to});
    }
    return count_cases(std::move(targets));
  }

  std::vector<JumpTarget> guess_targets(InstructionIndex jump) override {
    if (follows_epilogue(graph_, jump)) return {};
    if (!labels_) labels_ = find_labels();
    return *labels_;
  }

 private:
  using Targets = std::vector<JumpTarget>;

  void read_table(const SymbolicValue& entry, Targets& targets) {
    if (entry.width == 0 || entry.width > 8 || (entry.width < 4 && entry.constant == 0)) return;
    const std::optional<IndexBound> bound = bound_of(graph_, entry.index);
    const bool checked = bound && bound->checked && bound->count <= kMaxTableEntries;
    const std::uint64_t count =
        std::min(checked ? kMaxTableEntries : max_entries(entry), bound ? bound->count : UINT64_MAX);
    const std::optional<std::int32_t> first =
        value_of_first_entry(graph_, entry.index, bound ? std::min(bound->count, count) : 1);
    if (checked) switch_tables_.push_back(entry.table);
    for (std::uint64_t position = 0; position < count && entries_left_ > 0; ++position) {
      --entries_left_;
      const std::optional<ElfAddress> address = read_entry(entry, position);
      if (!address) break;
      if (const std::optional<InstructionIndex> to = label_at(*address)) {
        if (!checked && belongs_to_next_table(entry, position, *to)) break;
        targets.push_back({.to = *to, .first_case = value_of_entry(first, position)});
        continue;
      }
      // The entry for an unreachable case may be null, or point to the very end of the function.
      const bool is_hole = raw(*address) == 0 ? bound.has_value() : is_end_of_code(graph_, *address);
      if (!checked && !is_hole) break;
    }
  }

  [[nodiscard]] std::optional<ElfAddress> read_entry(const SymbolicValue& entry, std::uint64_t position) const {
    std::optional<std::uint64_t> value = read_(ElfAddress{entry.table + (position * entry.stride)}, entry.width);
    if (!value) return std::nullopt;
    if (entry.is_signed) value = sign_extended(*value, entry.width);
    return ElfAddress{entry.constant + *value};
  }

  /// A table ends, at the latest, at the next address that the function takes.
  [[nodiscard]] std::uint64_t max_entries(const SymbolicValue& entry) const {
    const auto next = std::ranges::lower_bound(references_, entry.table + entry.stride);
    return next == references_.end() ? kMaxTableEntries
                                     : std::min(kMaxTableEntries, (*next - entry.table) / entry.stride);
  }

  /// The entries of the next function's table are relative to that table's start. Misread as entries of this table,
  /// they point a little before their labels, and so can point into this function's last few instructions.
  [[nodiscard]] bool belongs_to_next_table(const SymbolicValue& entry, std::uint64_t position,
                                           InstructionIndex to) const {
    if (entry.constant != entry.table || graph_.holding(graph_[to].address() + (position * entry.stride))) return false;
    if (to == 0 || graph_.is_jumped_to(to)) return false;
    const DecodedInstruction& before = graph_[to - 1];
    return before.falls_through() && !before.is_padding() && !before.is_call() && !before.is_direct_jump();
  }

  [[nodiscard]] std::optional<InstructionIndex> label_at(ElfAddress address) const {
    const std::optional<InstructionIndex> at = graph_.starting_at(address);
    return at && graph_[*at].is_valid() && address != entry_ ? at : std::nullopt;
  }

  std::vector<JumpTarget> find_labels() {
    std::ranges::sort(switch_tables_);
    Targets labels;
    for (const std::uint64_t reference : references_) {
      if (const std::optional<InstructionIndex> label = label_at(ElfAddress{reference})) {
        labels.push_back({*label});
      } else if (!std::ranges::binary_search(switch_tables_, reference)) {
        read_table({.kind = SymbolicValue::Kind::Entry, .width = 8, .table = reference, .stride = 8}, labels);
      }
    }
    std::vector<JumpTarget> targets = count_cases(std::move(labels));
    for (JumpTarget& target : targets) target = {target.to};
    return targets;
  }

  const InstructionGraph& graph_;
  ElfAddress entry_;  // a pointer to it is a function pointer, not a label
  ReadData read_;
  ValueTracer tracer_;
  std::vector<std::uint64_t> references_;  // the addresses that the function takes, sorted
  std::vector<std::uint64_t> switch_tables_;
  std::optional<std::vector<JumpTarget>> labels_;
  std::int64_t entries_left_;
};

}  // namespace

std::unique_ptr<JumpResolver> X86Isa::jump_resolver(const InstructionGraph& graph, ElfAddress entry,
                                                    ReadData read) const {
  return std::make_unique<TableResolver>(graph, entry, std::move(read));
}

}  // namespace cfgprof::x86_64
