#include "binary/isa/flow/index_bound.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "binary/isa/flow/branch_test.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxSearchStates = 256;
constexpr std::uint64_t kUnbounded = UINT64_MAX;

/// One state of the backward search: just before the instruction `at`, the index is in `place`, and its type keeps it
/// below `limit`.
struct SearchState {
  InstructionIndex at = 0;
  Operand place;
  std::uint64_t limit = kUnbounded;
};

std::uint64_t unsigned_at_width(std::int64_t value, int width) {
  const auto bits = static_cast<std::uint64_t>(value);
  return width >= 8 ? bits : bits & ((std::uint64_t{1} << (8 * width)) - 1);
}

bool changes(const DecodedInstruction& instruction, const Operand& place) {
  if (place.is_register()) return instruction.writes(place.base);
  return instruction.writes(place.base) || instruction.writes(place.index) ||
         (instruction.instruction.writes_memory &&
          (instruction.first.same_place(place) || instruction.source_of(place)));
}

/// Whether both places hold the same value before the instruction `at`, because one was just copied from the other.
bool hold_same_value(const InstructionGraph& graph, InstructionIndex at, const Operand& a, const Operand& b) {
  constexpr InstructionIndex kMaxDistance = 8;
  if (a.same_place(b)) return true;
  for (InstructionIndex i = at; at - i < kMaxDistance && graph.is_fallen_into(i); --i) {
    const DecodedInstruction& earlier = graph[i - 1];
    if (!changes(earlier, a) && !changes(earlier, b)) continue;
    return earlier.is_copy() && ((earlier.first.same_place(a) && earlier.second.same_place(b)) ||
                                 (earlier.first.same_place(b) && earlier.second.same_place(a)));
  }
  return false;
}

/// How many values `place` can have after the conditional jump was taken, or was not.
std::optional<std::uint64_t> count_after(const InstructionGraph& graph, InstructionIndex jump, bool taken,
                                         const Operand& place) {
  const Condition condition = graph[jump].condition;
  const bool at_most = condition == (taken ? Condition::BelowOrEqual : Condition::Above);
  const bool below = condition == (taken ? Condition::Below : Condition::AboveOrEqual);
  const std::optional<std::size_t> setter = at_most || below ? flag_setter_of(graph.code(), jump) : std::nullopt;
  if (!setter) return std::nullopt;
  const auto at = static_cast<InstructionIndex>(*setter);
  const DecodedInstruction& compare = graph[at];
  // Unoptimised Clang compares by subtracting from a copy.
  const bool compares =
      compare.opcode == Opcode::Compare || (compare.opcode == Opcode::Subtract && !compare.first.same_place(place));
  if (!compares || !compare.second.is_constant() || !hold_same_value(graph, at, compare.left(), place))
    return std::nullopt;
  for (InstructionIndex between = at + 1; between < jump; ++between) {
    if (changes(graph[between], place)) return std::nullopt;
  }
  return unsigned_at_width(compare.second.value, compare.first.width) + (at_most ? 1 : 0);
}

/// How many values the result of the instruction can have.
std::uint64_t count_of_result(const DecodedInstruction& instruction) {
  if (instruction.opcode == Opcode::Xor && instruction.first.same_place(instruction.second)) return 1;
  if (!instruction.second.is_constant()) return kUnbounded;
  const std::uint64_t constant = unsigned_at_width(instruction.second.value, instruction.first.width);
  if (instruction.opcode == Opcode::And || instruction.opcode == Opcode::Copy) {
    return constant == kUnbounded ? kUnbounded : constant + 1;
  }
  const std::uint64_t bits = std::uint64_t{8} * instruction.first.width;
  if (instruction.opcode != Opcode::ShiftRight || constant == 0 || constant >= bits) return kUnbounded;
  return std::uint64_t{1} << (bits - constant);
}

/// Follows a table index backwards along every path, and keeps the widest bound that it finds.
class BoundSearch {
 public:
  explicit BoundSearch(const InstructionGraph& graph) : graph_(graph) {}

  std::optional<IndexBound> run(const TableIndex& index) {
    states_.push_back({index.at, index.place});
    // NOLINTNEXTLINE(modernize-loop-convert): the loop appends to it
    for (std::size_t i = 0; i < states_.size() && bound_.count != kUnbounded; ++i) {
      const SearchState state = states_[i];
      if (!graph_.is_fallen_into(state.at) && !graph_.is_jumped_to(state.at)) end_path(state.limit, false);
      graph_.for_each_predecessor(state.at,
                                  [&](InstructionIndex earlier, bool jumped) { step(state, earlier, jumped); });
    }
    return bound_.count == kUnbounded || bound_.count == 0 ? std::nullopt : std::optional(bound_);
  }

 private:
  void end_path(std::uint64_t count, bool checked) {
    if (count > bound_.count || (count == bound_.count && checked)) bound_ = {count, checked};
  }

  void follow(const SearchState& state) {
    if (states_.size() >= kMaxSearchStates) {
      end_path(state.limit, false);
      return;
    }
    const bool seen = std::ranges::any_of(
        states_, [&](const SearchState& other) { return other.at == state.at && other.place.same_place(state.place); });
    if (!seen) states_.push_back(state);
  }

  void step(const SearchState& state, InstructionIndex earlier, bool jumped) {
    const DecodedInstruction& instruction = graph_[earlier];
    const std::optional<std::uint64_t> count = instruction.kind() == InstructionKind::ConditionalJump
                                                   ? count_after(graph_, earlier, jumped, state.place)
                                                   : std::nullopt;
    const Operand& source = instruction.second;
    if (count) {
      end_path(std::min(*count, state.limit), *count <= state.limit);
    } else if (!changes(instruction, state.place)) {
      follow({earlier, state.place, state.limit});
    } else if (instruction.opcode == Opcode::CopyPair && instruction.source_of(state.place)) {
      follow({earlier, *instruction.source_of(state.place), state.limit});
    } else if (!instruction.first.same_place(state.place)) {
      end_path(state.limit, false);
    } else if (instruction.is_copy() && !source.is_constant()) {
      const bool narrow = instruction.opcode == Opcode::Copy && source.width <= 2;
      follow({earlier, source, std::min(state.limit, narrow ? std::uint64_t{1} << (8 * source.width) : kUnbounded)});
    } else {
      end_path(std::min(state.limit, count_of_result(instruction)), false);
    }
  }

  const InstructionGraph& graph_;
  std::vector<SearchState> states_;
  IndexBound bound_;
};

/// What the instruction, which made an index, subtracted from the value that the program switches on.
std::optional<std::int64_t> subtracted_by(const DecodedInstruction& instruction) {
  const Operand& source = instruction.second;
  const std::int64_t number = sign_extended(static_cast<std::uint64_t>(source.value), 4);
  if (instruction.is_call()) return 0;
  switch (instruction.opcode) {
    case Opcode::Subtract:
    case Opcode::Add:
      if (!source.is_constant()) return 0;
      return instruction.opcode == Opcode::Subtract ? number : -number;
    case Opcode::LoadAddress:
      return source.index == Register::None ? std::optional(-number) : std::nullopt;
    case Opcode::Copy:
    case Opcode::SignExtend:
    case Opcode::And:
    case Opcode::ShiftRight:
      return 0;
    default:
      return std::nullopt;
  }
}

/// Code cannot tell a byte of -56 from one of 200. It is taken as unsigned, unless the cases would then pass 255.
std::optional<std::int64_t> as_byte(std::optional<std::int64_t> first, std::uint64_t entries) {
  if (!first) return std::nullopt;
  const std::uint64_t byte = static_cast<std::uint8_t>(*first);
  return byte + entries > 256 ? sign_extended(byte, 1) : static_cast<std::int64_t>(byte);
}

/// `instruction` computes the index, and leaves it in `place`.
std::optional<std::int64_t> first_value_from(const DecodedInstruction& instruction, const Operand& place,
                                             std::uint64_t entries) {
  if (!instruction.is_call() && !instruction.first.same_place(place)) return std::nullopt;
  return place.width == 1 ? as_byte(subtracted_by(instruction), entries) : subtracted_by(instruction);
}

/// Whether the instruction only passes on a value that may have been computed earlier in the function.
bool passes_on(const CodeConventions& conventions, const DecodedInstruction& instruction) {
  return instruction.is_copy() && (instruction.second.is_register() || is_stack_slot(conventions, instruction.second));
}

}  // namespace

std::optional<std::int32_t> value_of_first_entry(const CodeConventions& conventions, const InstructionGraph& graph,
                                                 const TableIndex& index, std::uint64_t entries) {
  constexpr std::size_t kMaxStates = 32;
  constexpr std::int64_t kMaxValue = 1 << 30;
  if (!index.place.is_register() && !index.place.is_memory()) return std::nullopt;
  std::vector<SearchState> states{{index.at, index.place}};
  std::set<std::optional<std::int64_t>> found;
  const auto follow = [&](InstructionIndex at, const Operand& place) {
    const auto is_same = [&](const SearchState& other) { return other.at == at && other.place.same_place(place); };
    if (std::ranges::none_of(states, is_same)) states.push_back({at, place});
  };
  // NOLINTNEXTLINE(modernize-loop-convert): the loop appends to it
  for (std::size_t i = 0; i < states.size(); ++i) {
    if (states.size() > kMaxStates) return std::nullopt;
    const SearchState state = states[i];
    if (!graph.is_fallen_into(state.at) && !graph.is_jumped_to(state.at)) {
      found.insert(state.at == 0 ? std::optional<std::int64_t>(0) : std::nullopt);  // an argument, or out of sight
    }
    graph.for_each_predecessor(state.at, [&](InstructionIndex earlier, bool /*jumped*/) {
      const DecodedInstruction& instruction = graph[earlier];
      if (!changes(instruction, state.place)) {
        follow(earlier, state.place);
      } else if (passes_on(conventions, instruction) && instruction.first.same_place(state.place)) {
        follow(earlier, instruction.second);
      } else {
        found.insert(first_value_from(instruction, state.place, entries));
      }
    });
  }
  const std::optional<std::int64_t> value = found.size() == 1 ? *found.begin() : std::nullopt;
  return value && std::abs(*value) <= kMaxValue ? std::optional(static_cast<std::int32_t>(*value)) : std::nullopt;
}

std::optional<IndexBound> bound_of(const InstructionGraph& graph, const TableIndex& index) {
  if (!index.place.is_register() && !index.place.is_memory()) return std::nullopt;
  return BoundSearch(graph).run(index);
}

}  // namespace cfgprof
