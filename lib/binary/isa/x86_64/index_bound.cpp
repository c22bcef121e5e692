#include "binary/isa/x86_64/index_bound.h"

#include <algorithm>

#include "binary/isa/x86_64/branch_test.h"

namespace cfgprof {

namespace {

constexpr std::size_t kMaxSteps = 256;
constexpr std::uint64_t kUnbounded = UINT64_MAX;

/// The index is in `place` just before the instruction `at`, and below `limit` by its type.
struct Trail {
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
         (instruction.instruction.writes_memory && instruction.first.same_place(place));
}

bool copies(const DecodedInstruction& instruction) {
  return instruction.opcode == Opcode::Copy || instruction.opcode == Opcode::SignExtend;
}

/// Whether the instruction `at` finds the same number in both places, as one was just copied from the other.
bool hold_the_same(const InstructionGraph& graph, InstructionIndex at, const Operand& a, const Operand& b) {
  constexpr InstructionIndex kMaxDistance = 8;
  if (a.same_place(b)) return true;
  for (InstructionIndex i = at; at - i < kMaxDistance && graph.is_fallen_into(i); --i) {
    const DecodedInstruction& earlier = graph[i - 1];
    if (!changes(earlier, a) && !changes(earlier, b)) continue;
    return copies(earlier) && ((earlier.first.same_place(a) && earlier.second.same_place(b)) ||
                               (earlier.first.same_place(b) && earlier.second.same_place(a)));
  }
  return false;
}

/// How many values `place` can have once the conditional jump has gone this way.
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
  if (!compares || !compare.second.is_constant() || !hold_the_same(graph, at, compare.first, place))
    return std::nullopt;
  for (InstructionIndex between = at + 1; between < jump; ++between) {
    if (changes(graph[between], place)) return std::nullopt;
  }
  return unsigned_at_width(compare.second.value, compare.first.width) + (at_most ? 1 : 0);
}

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

class BoundSearch {
 public:
  explicit BoundSearch(const InstructionGraph& graph) : graph_(graph) {}

  std::optional<IndexBound> run(const TableIndex& index) {
    trails_.push_back({index.at, index.place});
    // NOLINTNEXTLINE(modernize-loop-convert): it grows meanwhile
    for (std::size_t i = 0; i < trails_.size() && bound_.count != kUnbounded; ++i) {
      const Trail trail = trails_[i];
      if (!graph_.is_fallen_into(trail.at) && !graph_.is_jumped_to(trail.at)) end_trail(trail.limit, false);
      graph_.for_each_predecessor(trail.at,
                                  [&](InstructionIndex earlier, bool jumped) { step(trail, earlier, jumped); });
    }
    return bound_.count == kUnbounded || bound_.count == 0 ? std::nullopt : std::optional(bound_);
  }

 private:
  void end_trail(std::uint64_t count, bool checked) {
    if (count > bound_.count || (count == bound_.count && checked)) bound_ = {count, checked};
  }

  void follow(const Trail& trail) {
    if (trails_.size() >= kMaxSteps) {
      end_trail(trail.limit, false);
      return;
    }
    const bool seen = std::ranges::any_of(
        trails_, [&](const Trail& other) { return other.at == trail.at && other.place.same_place(trail.place); });
    if (!seen) trails_.push_back(trail);
  }

  void step(const Trail& trail, InstructionIndex earlier, bool jumped) {
    const DecodedInstruction& instruction = graph_[earlier];
    const std::optional<std::uint64_t> count = instruction.kind() == InstructionKind::ConditionalJump
                                                   ? count_after(graph_, earlier, jumped, trail.place)
                                                   : std::nullopt;
    const Operand& source = instruction.second;
    if (count) {
      end_trail(std::min(*count, trail.limit), *count <= trail.limit);
    } else if (!changes(instruction, trail.place)) {
      follow({earlier, trail.place, trail.limit});
    } else if (!instruction.first.same_place(trail.place)) {
      end_trail(trail.limit, false);
    } else if (copies(instruction) && !source.is_constant()) {
      const bool narrow = instruction.opcode == Opcode::Copy && source.width <= 2;
      follow({earlier, source, std::min(trail.limit, narrow ? std::uint64_t{1} << (8 * source.width) : kUnbounded)});
    } else {
      end_trail(std::min(trail.limit, count_of_result(instruction)), false);
    }
  }

  const InstructionGraph& graph_;
  std::vector<Trail> trails_;
  IndexBound bound_;
};

}  // namespace

std::optional<IndexBound> bound_of(const InstructionGraph& graph, const TableIndex& index) {
  if (!index.place.is_register() && !index.place.is_memory()) return std::nullopt;
  return BoundSearch(graph).run(index);
}

}  // namespace cfgprof
