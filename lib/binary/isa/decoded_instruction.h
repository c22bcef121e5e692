#pragma once

#include <cstdint>
#include <optional>

#include "base/bytes/bytes.h"
#include "model/code/instruction.h"

namespace cfgprof {

/// A general register, whatever part of it is used, numbered as the encoding does.
enum class Register : std::uint8_t { Rax = 0, Rsp = 4, Rbp = 5, Rdi = 7, None = 16 };

struct Operand {
  enum class Kind : std::uint8_t { Other, Register, Memory, Constant };

  Kind kind = Kind::Other;
  std::uint8_t width = 0;          // in bytes
  Register base = Register::None;  // or the register itself
  Register index = Register::None;
  std::uint8_t scale = 0;
  bool thread_relative = false;
  /// The constant or the displacement. What is relative to the instruction has been made an ELF address.
  std::int64_t value = 0;

  [[nodiscard]] bool is_register() const { return kind == Kind::Register; }
  [[nodiscard]] bool is_memory() const { return kind == Kind::Memory; }
  [[nodiscard]] bool is_constant() const { return kind == Kind::Constant; }
  [[nodiscard]] bool is_fixed_memory() const {
    return is_memory() && base == Register::None && index == Register::None && !thread_relative;
  }
  /// The same register or memory, at any width.
  [[nodiscard]] bool same_place(const Operand& other) const {
    return (is_register() || is_memory()) && kind == other.kind && base == other.base && index == other.index &&
           scale == other.scale && thread_relative == other.thread_relative && value == other.value;
  }
  friend bool operator==(const Operand&, const Operand&) = default;
};

/// The operations whose results the analyses follow.
enum class Opcode : std::uint8_t {
  Other,
  Invalid,  // bytes that are no instruction
  Padding,
  Copy,  // also with zero extension
  SignExtend,
  ConditionalCopy,
  LoadAddress,
  Add,
  Subtract,
  And,
  Xor,
  ShiftLeft,
  ShiftRight,
  Compare,
  Test,
  BitTest,
  FloatCompare,
  Push,
  Pop,  // also `leave`
};

/// Outside this layer use only `instruction` and the methods, which hold for any architecture.
struct DecodedInstruction {
  Instruction instruction;
  Opcode opcode = Opcode::Other;
  Condition condition = Condition::Other;
  std::uint16_t written_registers = 0;
  Operand first;
  Operand second;

  [[nodiscard]] ElfAddress address() const { return instruction.address; }
  [[nodiscard]] ElfAddress end() const { return instruction.end(); }
  [[nodiscard]] InstructionKind kind() const { return instruction.kind; }
  [[nodiscard]] bool is_valid() const { return opcode != Opcode::Invalid; }
  /// Of the sort that assemblers and linkers fill gaps with.
  [[nodiscard]] bool is_padding() const { return opcode == Opcode::Padding; }
  [[nodiscard]] bool is_call() const { return cfgprof::is_call(kind()); }
  [[nodiscard]] bool is_direct_jump() const {
    return kind() == InstructionKind::ConditionalJump || kind() == InstructionKind::Jump;
  }
  /// Whether the next instruction can follow, supposing that calls return.
  [[nodiscard]] bool falls_through() const {
    return kind() != InstructionKind::Jump && kind() != InstructionKind::IndirectJump &&
           kind() != InstructionKind::Return && kind() != InstructionKind::Trap;
  }
  /// Of a direct jump or call.
  [[nodiscard]] ElfAddress target() const { return ElfAddress{static_cast<std::uint64_t>(first.value)}; }
  /// The fixed address that an operand reads, writes or takes: for an indirect jump or call, its slot.
  [[nodiscard]] std::optional<ElfAddress> fixed_address() const {
    const Operand& operand = first.is_memory() ? first : second;
    if (!operand.is_fixed_memory()) return std::nullopt;
    return ElfAddress{static_cast<std::uint64_t>(operand.value)};
  }
  [[nodiscard]] bool writes(Register which) const { return ((written_registers >> static_cast<int>(which)) & 1) != 0; }
  friend bool operator==(const DecodedInstruction&, const DecodedInstruction&) = default;
};

/// The x86-64 instruction at the start of `code`, which must not be empty. Bytes that are none give an invalid trap of
/// length 1.
DecodedInstruction decode(ByteView code, ElfAddress address);

}  // namespace cfgprof
