#pragma once

#include <cstdint>

#include "model/code/address.h"

namespace cfgprof {

/// What an instruction does, as far as estimates and cost models care.
enum class InstructionKind : std::uint8_t {
  Nop,
  Move,
  Arithmetic,
  Compare,
  Multiply,
  Divide,
  Float,
  Vector,
  Stack,   // pushes to the stack, or pops from it
  String,  // copies, fills or scans memory, for a time that depends on its operands
  Atomic,
  System,
  ConditionalJump,
  Jump,
  IndirectJump,
  Call,
  IndirectCall,
  Return,
  Trap,
};

constexpr bool is_call(InstructionKind kind) {
  return kind == InstructionKind::Call || kind == InstructionKind::IndirectCall;
}

constexpr bool always_branches(InstructionKind kind) {
  return is_call(kind) || kind == InstructionKind::Jump || kind == InstructionKind::IndirectJump ||
         kind == InstructionKind::Return;
}

struct Instruction {
  ElfAddress address{};
  std::uint8_t length = 0;
  InstructionKind kind = InstructionKind::Nop;
  bool reads_memory = false;
  bool writes_memory = false;
  bool writes_flags = false;

  [[nodiscard]] ElfAddress end() const { return address + length; }
  friend bool operator==(const Instruction&, const Instruction&) = default;
};

/// When a conditional jump is taken. Below and Above are unsigned, Less and Greater signed.
enum class Condition : std::uint8_t {
  Overflow,
  NoOverflow,
  Below,
  AboveOrEqual,
  Equal,
  NotEqual,
  BelowOrEqual,
  Above,
  Negative,
  NotNegative,
  Unordered,  // a floating-point comparison met a NaN
  Ordered,
  Less,
  GreaterOrEqual,
  LessOrEqual,
  Greater,
  Other,  // does not follow from the flags alone
};

/// The test that decides a conditional jump: `left CONDITION right`.
struct BranchTest {
  enum class Operation : std::uint8_t {
    Unknown,
    Compare,     // also a test of whether left is zero
    Mask,        // tests some bits of left
    Arithmetic,  // the result of a sum, a difference or a shift
    Float,
  };

  Condition condition = Condition::Other;
  Operation operation = Operation::Unknown;
  std::uint8_t width = 0;  // of the operands, in bytes
  bool right_is_constant = false;
  bool reads_global = false;  // an operand is at a fixed or thread-local address
  std::int64_t constant = 0;

  friend bool operator==(const BranchTest&, const BranchTest&) = default;
};

}  // namespace cfgprof
