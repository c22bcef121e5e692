#include <algorithm>
#include <ranges>

#include "binary/isa/x86_64/x86_isa.h"

namespace cfgprof::x86_64 {
namespace {

constexpr std::size_t kMaxLookBack = 32;

bool falls_into(const DecodedInstruction& earlier, const DecodedInstruction& later) {
  return earlier.falls_through() && !earlier.is_call() && earlier.end() == later.address();
}

bool is_global(const Operand& operand) { return operand.is_fixed_memory() || operand.thread_relative; }

void set_constant(BranchTest& test, std::int64_t constant) {
  test.right_is_constant = true;
  test.constant = constant;
}

bool compares_result_with_zero(Condition condition) {
  return condition == Condition::Equal || condition == Condition::NotEqual || condition == Condition::Negative ||
         condition == Condition::NotNegative;
}

void describe_operation(const DecodedInstruction& setter, BranchTest& test) {
  using enum BranchTest::Operation;
  const Operand& right = setter.second;
  switch (setter.opcode) {
    case Opcode::FloatCompare:
      test.operation = Float;
      return;
    case Opcode::Compare:
      test.operation = Compare;
      if (right.is_constant()) set_constant(test, sign_extended(right.value, test.width));
      return;
    case Opcode::Test:
    case Opcode::And:
      test.operation = setter.first.same_place(right) ? Compare : Mask;
      if (test.operation == Compare || right.is_constant()) set_constant(test, right.value);
      return;
    case Opcode::BitTest:
      test.operation = Mask;
      if (right.is_constant()) set_constant(test, static_cast<std::int64_t>(std::uint64_t{1} << (right.value & 63)));
      return;
    default:
      break;
  }
  if (setter.kind() != InstructionKind::Arithmetic && setter.kind() != InstructionKind::Multiply &&
      setter.kind() != InstructionKind::Atomic) {
    return;
  }
  test.operation = Arithmetic;
  if (compares_result_with_zero(test.condition)) {
    set_constant(test, 0);
  } else if (setter.opcode == Opcode::Subtract && right.is_constant()) {
    set_constant(test, sign_extended(right.value, test.width));
  }
}

/// The instruction that gave a register its value, looking through copies between registers.
const DecodedInstruction* origin_of(const Operand& operand, std::span<const DecodedInstruction> before) {
  if (!operand.is_register()) return nullptr;
  Register which = operand.base;
  for (const DecodedInstruction& earlier : std::views::reverse(before)) {
    if (!earlier.writes(which)) continue;
    if (!earlier.is_copy() || !earlier.second.is_register()) return &earlier;
    which = earlier.second.base;
  }
  return nullptr;
}

/// Whether the operand is a global variable, or a register that was loaded from one in the code before.
bool holds_global(const Operand& operand, std::span<const DecodedInstruction> before) {
  const DecodedInstruction* origin = origin_of(operand, before);
  if (origin == nullptr) return is_global(operand);
  return origin->kind() == InstructionKind::Move && origin->instruction.reads_memory && is_global(origin->second);
}

}  // namespace

std::optional<std::size_t> flag_setter_of(std::span<const DecodedInstruction> code, std::size_t jump) {
  for (std::size_t at = jump; at > 0 && jump - at < kMaxLookBack; --at) {
    const DecodedInstruction& earlier = code[at - 1];
    if (!falls_into(earlier, code[at])) break;
    if (earlier.instruction.writes_flags) return at - 1;
  }
  return std::nullopt;
}

BranchTest X86Isa::branch_test(std::span<const DecodedInstruction> code, std::size_t block_start,
                               std::size_t jump) const {
  BranchTest test{.condition = code[jump].condition};
  const std::optional<std::size_t> setter = flag_setter_of(code, jump);
  if (!setter || test.condition == Condition::Other) return test;
  test.width = code[*setter].first.width;
  describe_operation(code[*setter], test);
  const std::size_t count = std::min(*setter - std::min(*setter, block_start), kMaxLookBack);
  const std::span<const DecodedInstruction> before = code.subspan(*setter - count, count);
  test.reads_global = holds_global(code[*setter].first, before) || holds_global(code[*setter].second, before);
  return test;
}

std::optional<std::int64_t> X86Isa::constant_first_argument(std::span<const DecodedInstruction> code,
                                                            std::size_t call) const {
  for (std::size_t at = call; at > 0 && call - at < kMaxLookBack; --at) {
    const DecodedInstruction& earlier = code[at - 1];
    if (!falls_into(earlier, code[at])) break;
    if (!earlier.writes(kRdi)) continue;
    if (earlier.opcode == Opcode::Copy && earlier.second.is_constant()) return earlier.second.value;
    break;
  }
  return std::nullopt;
}

}  // namespace cfgprof::x86_64
