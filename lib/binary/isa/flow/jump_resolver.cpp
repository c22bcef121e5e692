#include "binary/isa/flow/jump_resolver.h"

#include <algorithm>

#include "binary/isa/flow/index_bound.h"
#include "binary/isa/flow/value_tracer.h"

namespace cfgprof {
namespace {

constexpr std::uint64_t kMaxTableEntries = 65536;
/// Bounds the table entries that are read for one function, in proportion to its size.
constexpr std::int64_t kMaxEntriesPerInstruction = 256;
/// Smaller numbers are sizes and field offsets.
constexpr std::int64_t kMinAddress = 0x200;

/// Whether the operand is the address of a label or a table. A read of a single fixed entry does not count.
bool takes_address(const CodeConventions& conventions, const DecodedInstruction& instruction, const Operand& operand) {
  if (operand.is_constant()) return instruction.opcode == Opcode::Copy && !conventions.builds_addresses;
  return operand.is_memory() && operand.base == Register::None &&
         (instruction.opcode == Opcode::LoadAddress || operand.index != Register::None);
}

std::vector<std::uint64_t> references_of(const CodeConventions& conventions, const InstructionGraph& graph) {
  std::vector<std::uint64_t> references;
  for (const DecodedInstruction& instruction : graph.code()) {
    for (const Operand& operand : {instruction.first, instruction.second}) {
      if (operand.value >= kMinAddress && takes_address(conventions, instruction, operand))
        references.push_back(operand.value);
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

/// For each instruction, whether a direct jump leads there, even one that has not been reached.
std::vector<bool> direct_targets_of(const InstructionGraph& graph) {
  std::vector<bool> is_target(graph.size());
  for (const DecodedInstruction& instruction : graph.code()) {
    if (!instruction.is_direct_jump()) continue;
    if (const std::optional<InstructionIndex> to = graph.starting_at(instruction.target())) is_target[*to] = true;
  }
  return is_target;
}

bool is_end_of_code(const InstructionGraph& graph, ElfAddress address) {
  return !graph.holding(address) && graph.holding(ElfAddress{raw(address) - 1});
}

/// Whether the stack frame has just been popped, which makes the jump a tail call.
bool follows_epilogue(const CodeConventions& conventions, const InstructionGraph& graph, InstructionIndex jump) {
  constexpr InstructionIndex kMaxDistance = 6;
  for (InstructionIndex at = jump; jump - at < kMaxDistance && graph.is_fallen_into(at); --at) {
    const DecodedInstruction& earlier = graph[at - 1];
    if (earlier.is_call() || earlier.is_direct_jump()) break;
    if (!earlier.writes(conventions.stack_pointer)) continue;
    if (!conventions.builds_addresses) return earlier.opcode == Opcode::Pop || earlier.opcode == Opcode::Add;
    return earlier.instruction.reads_memory || (earlier.opcode == Opcode::LoadAddress && earlier.second.value >= 0);
  }
  return false;
}

/// Resolves an indirect jump by tracing its operand back to a table, and reading that up to the bound of its index.
class TableResolver final : public JumpResolver {
 public:
  TableResolver(const CodeConventions& conventions, const InstructionGraph& graph, ElfAddress entry, ReadData read)
      : conventions_(conventions),
        graph_(graph),
        entry_(entry),
        read_(std::move(read)),
        tracer_(conventions, graph),
        references_(references_of(conventions, graph)),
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
    if (follows_epilogue(conventions_, graph_, jump)) return {};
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
        value_of_first_entry(conventions_, graph_, entry.index, bound ? std::min(bound->count, count) : 1);
    note_addresses(entry, checked);
    const std::size_t first_target = targets.size();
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
    if (!checked && conventions_.builds_addresses && entry.constant != 0)
      targets.resize(first_target + likely_length(std::span(targets).subspan(first_target)));
  }

  void note_addresses(const SymbolicValue& entry, bool checked) {
    if (checked) switch_addresses_.push_back(entry.table);
    if (entry.unit > 1) switch_addresses_.push_back(entry.constant);
  }

  /// Where entries count from a label, whatever follows a table is likely to lead to some instruction too. The table is
  /// taken to last until it has named each label that nothing else leads to, and then while it names other labels.
  [[nodiscard]] std::size_t likely_length(std::span<const JumpTarget> entries) {
    if (jumped_to_.empty()) jumped_to_ = direct_targets_of(graph_);
    const auto follows_transfer = [&](InstructionIndex at) {
      while (at > 0 && graph_[at - 1].is_padding()) --at;
      return at == 0 || !graph_[at - 1].falls_through() || graph_[at - 1].is_call();
    };
    std::vector<bool> is_named(graph_.size());
    std::size_t length = 0;
    bool is_in_table = true;
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const InstructionIndex to = entries[i].to;
      if (is_named[to]) continue;
      is_named[to] = true;
      const bool is_orphan = to > 0 && !graph_[to - 1].falls_through() && !jumped_to_[to] && !graph_[to].is_padding();
      is_in_table = is_orphan || (is_in_table && (i == 0 || jumped_to_[to] || follows_transfer(to)));
      if (is_in_table) length = i + 1;
    }
    return length;
  }

  [[nodiscard]] std::optional<ElfAddress> read_entry(const SymbolicValue& entry, std::uint64_t position) const {
    std::optional<std::uint64_t> value = read_(ElfAddress{entry.table + (position * entry.stride)}, entry.width);
    if (!value) return std::nullopt;
    if (entry.is_signed) value = sign_extended(*value, entry.width);
    return ElfAddress{entry.constant + (*value * entry.unit)};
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
    std::ranges::sort(switch_addresses_);
    Targets labels;
    for (const std::uint64_t reference : references_) {
      if (std::ranges::binary_search(switch_addresses_, reference)) continue;
      if (const std::optional<InstructionIndex> label = label_at(ElfAddress{reference})) {
        labels.push_back({*label});
      } else {
        read_table({.kind = SymbolicValue::Kind::Entry, .width = 8, .table = reference, .stride = 8}, labels);
      }
    }
    std::vector<JumpTarget> targets = count_cases(std::move(labels));
    for (JumpTarget& target : targets) target = {target.to};
    return targets;
  }

  const CodeConventions& conventions_;
  const InstructionGraph& graph_;
  ElfAddress entry_;  // a pointer to it is a function pointer, not a label
  ReadData read_;
  ValueTracer tracer_;
  std::vector<std::uint64_t> references_;        // the addresses that the function takes, sorted
  std::vector<std::uint64_t> switch_addresses_;  // their tables, and the labels from which entries count
  std::vector<bool> jumped_to_;                  // for each instruction; filled when it is first needed
  std::optional<std::vector<JumpTarget>> labels_;
  std::int64_t entries_left_;
};

}  // namespace

std::unique_ptr<JumpResolver> make_jump_resolver(const CodeConventions& conventions, const InstructionGraph& graph,
                                                 ElfAddress entry, ReadData read) {
  return std::make_unique<TableResolver>(conventions, graph, entry, std::move(read));
}

}  // namespace cfgprof
