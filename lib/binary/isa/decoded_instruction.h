#pragma once

#include <cstdint>
#include <optional>

#include "model/code/code_patch.h"
#include "model/code/instruction.h"

namespace cfgprof {

/// A general-purpose register, whichever part of it is used. Each instruction set gives its registers their numbers.
enum class Register : std::uint8_t { None = 32 };

/// Zero for `Register::None`.
constexpr std::uint32_t bit_of(Register which) {
  return static_cast<std::uint32_t>(std::uint64_t{1} << static_cast<int>(which));
}

/// The low `width` bytes of `bits`, as a signed number. A width of 0 changes nothing.
constexpr std::int64_t sign_extended(std::uint64_t bits, int width) {
  const int unused = width > 0 && width < 8 ? 64 - (8 * width) : 0;
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

struct Operand {
  enum class Kind : std::uint8_t { Other, Register, Memory, Constant };

  Kind kind = Kind::Other;
  std::uint8_t width = 0;          // in bytes
  Register base = Register::None;  // or the register itself
  Register index = Register::None;
  std::uint8_t scale = 0;
  std::uint8_t index_width = 0;  // if only that many low bytes of the index count
  bool index_is_signed = false;
  bool thread_relative = false;
  /// The constant or the displacement. A PC-relative one has been converted to an ELF address.
  std::int64_t value = 0;

  [[nodiscard]] bool is_register() const { return kind == Kind::Register; }
  [[nodiscard]] bool is_memory() const { return kind == Kind::Memory; }
  [[nodiscard]] bool is_constant() const { return kind == Kind::Constant; }
  [[nodiscard]] bool is_fixed_memory() const {
    return is_memory() && base == Register::None && index == Register::None && !thread_relative;
  }
  /// Whether both name the same register or memory location, at any width.
  [[nodiscard]] bool same_place(const Operand& other) const {
    return (is_register() || is_memory()) && kind == other.kind && base == other.base && index == other.index &&
           scale == other.scale && index_width == other.index_width && thread_relative == other.thread_relative &&
           value == other.value;
  }
  friend bool operator==(const Operand&, const Operand&) = default;
};

/// The operations that the data-flow analyses follow.
enum class Opcode : std::uint8_t {
  Other,
  Invalid,   // bytes that are no instruction
  Padding,   // or constants among the code
  Copy,      // also with zero extension
  CopyPair,  // between two neighbouring places in memory, and a register with `third`
  SignExtend,
  ConditionalCopy,
  LoadAddress,
  LoadPage,  // the upper part of an address, as a constant; another instruction adds the rest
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
  Pop,
};

/// An instruction with its operands. Code outside lib/binary/isa uses only `instruction` and the methods.
struct DecodedInstruction {
  Instruction instruction;
  Opcode opcode = Opcode::Other;
  Condition condition = Condition::Other;
  /// Where an instruction has three operands, `first` becomes `third OPERATION second`.
  Register third = Register::None;
  std::uint32_t written_registers = 0;  // a bit for each `Register`
  Operand first;
  Operand second;

  [[nodiscard]] ElfAddress address() const { return instruction.address; }
  [[nodiscard]] ElfAddress end() const { return instruction.end(); }
  [[nodiscard]] InstructionKind kind() const { return instruction.kind; }
  [[nodiscard]] bool is_valid() const { return opcode != Opcode::Invalid; }
  /// Whether it is of a kind that assemblers and linkers fill gaps with.
  [[nodiscard]] bool is_padding() const { return opcode == Opcode::Padding; }
  [[nodiscard]] bool is_copy() const { return opcode == Opcode::Copy || opcode == Opcode::SignExtend; }
  [[nodiscard]] bool is_call() const { return cfgprof::is_call(kind()); }
  [[nodiscard]] bool is_direct_jump() const {
    return kind() == InstructionKind::ConditionalJump || kind() == InstructionKind::Jump;
  }
  /// Whether execution can continue with the next instruction, assuming that calls return.
  [[nodiscard]] bool falls_through() const {
    return kind() != InstructionKind::Jump && kind() != InstructionKind::IndirectJump &&
           kind() != InstructionKind::Return && kind() != InstructionKind::Trap;
  }
  /// The left operand of an operation.
  [[nodiscard]] Operand left() const {
    return third == Register::None ? first
                                   : Operand{.kind = Operand::Kind::Register, .width = first.width, .base = third};
  }
  /// What the instruction copies into `place`, if it is a copy to there.
  [[nodiscard]] std::optional<Operand> source_of(const Operand& place) const;
  /// The target of a direct jump or call.
  [[nodiscard]] ElfAddress target() const { return ElfAddress{static_cast<std::uint64_t>(first.value)}; }
  /// The fixed address that an operand reads, writes or computes. For an indirect jump or call, that of its pointer.
  [[nodiscard]] std::optional<ElfAddress> fixed_address() const {
    const Operand& operand = first.is_memory() ? first : second;
    if (!operand.is_fixed_memory()) return std::nullopt;
    return ElfAddress{static_cast<std::uint64_t>(operand.value)};
  }
  /// What a patch put in this instruction's place.
  [[nodiscard]] DecodedInstruction patched(const CodePatch& patch) const {
    return {.instruction = {address(), static_cast<std::uint8_t>(patch.range.size()), patch.kind},
            .condition = patch.kind == kind() ? condition : Condition::Other,
            .first = {.kind = patch.target ? Operand::Kind::Constant : Operand::Kind::Other,
                      .value = static_cast<std::int64_t>(raw(patch.target.value_or(ElfAddress{})))}};
  }
  [[nodiscard]] bool writes(Register which) const { return (written_registers & bit_of(which)) != 0; }
  friend bool operator==(const DecodedInstruction&, const DecodedInstruction&) = default;
};

}  // namespace cfgprof
