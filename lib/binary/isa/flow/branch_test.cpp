#include "binary/isa/flow/branch_test.h"

#include <algorithm>
#include <ranges>

namespace cfgprof {
namespace {

constexpr std::size_t kMaxLookBack = 32;

bool falls_into(const DecodedInstruction& earlier, const DecodedInstruction& later) {
  return earlier.falls_through() && !earlier.is_call() && earlier.end() == later.address();
}

bool tests_register(const DecodedInstruction& jump) {
  return jump.opcode == Opcode::Compare || jump.opcode == Opcode::BitTest;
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
      test.operation = setter.left().same_place(right) ? Compare : Mask;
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

/// The last few instructions of a block before `code[end]`.
std::span<const DecodedInstruction> leading_up_to(std::span<const DecodedInstruction> code, std::size_t block_start,
                                                  std::size_t end) {
  const std::size_t count = std::min(end - std::min(end, block_start), kMaxLookBack);
  return code.subspan(end - count, count);
}

/// For a jump that looks at the register in `second`. A test of one bit has that bit's number as the register's value.
BranchTest register_test_of(const DecodedInstruction& jump, std::span<const DecodedInstruction> before) {
  BranchTest test{.condition = jump.condition,
                  .operation = BranchTest::Operation::Compare,
                  .width = jump.second.width,
                  .reads_global = holds_global(jump.second, before)};
  set_constant(test, 0);
  if (jump.opcode == Opcode::BitTest) {
    test.operation = BranchTest::Operation::Mask;
    test.constant = static_cast<std::int64_t>(std::uint64_t{1} << jump.second.value);
  }
  return test;
}

}  // namespace

std::optional<std::size_t> flag_setter_of(std::span<const DecodedInstruction> code, std::size_t jump) {
  if (tests_register(code[jump])) return std::nullopt;
  for (std::size_t at = jump; at > 0 && jump - at < kMaxLookBack; --at) {
    const DecodedInstruction& earlier = code[at - 1];
    if (!falls_into(earlier, code[at])) break;
    if (earlier.instruction.writes_flags) return at - 1;
  }
  return std::nullopt;
}

BranchTest branch_test_of(std::span<const DecodedInstruction> code, std::size_t block_start, std::size_t jump) {
  if (tests_register(code[jump])) return register_test_of(code[jump], leading_up_to(code, block_start, jump));
  BranchTest test{.condition = code[jump].condition};
  const std::optional<std::size_t> setter = flag_setter_of(code, jump);
  if (!setter || test.condition == Condition::Other) return test;
  test.width = code[*setter].first.width;
  describe_operation(code[*setter], test);
  const std::span<const DecodedInstruction> before = leading_up_to(code, block_start, *setter);
  test.reads_global = holds_global(code[*setter].left(), before) || holds_global(code[*setter].second, before);
  return test;
}

std::optional<std::int64_t> constant_first_argument(const CodeConventions& conventions,
                                                    std::span<const DecodedInstruction> code, std::size_t call) {
  for (std::size_t at = call; at > 0 && call - at < kMaxLookBack; --at) {
    const DecodedInstruction& earlier = code[at - 1];
    if (!falls_into(earlier, code[at])) break;
    if (!earlier.writes(conventions.first_argument)) continue;
    if (earlier.opcode == Opcode::Copy && earlier.second.is_constant()) return earlier.second.value;
    break;
  }
  return std::nullopt;
}

}  // namespace cfgprof
