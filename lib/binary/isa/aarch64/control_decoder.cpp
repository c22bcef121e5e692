// Jumps, calls, hints and system instructions.

#include <array>

#include "binary/isa/aarch64/word.h"

namespace cfgprof::aarch64 {
namespace {

void set_transfer(DecodedInstruction& result, InstructionKind kind, std::int64_t instructions_ahead) {
  result.instruction.kind = kind;
  result.first = constant(relative_to(result, instructions_ahead * std::int64_t{kInstructionBytes}));
}

/// Only the results count as written: code that reads another register after a call knows that the callee preserves it.
constexpr std::uint32_t kWrittenByCall = bit_of(kX0) | bit_of(kLinkRegister);

void decode_jump_on_flags(Word word, DecodedInstruction& result) {
  using enum Condition;
  static constexpr std::array kConditions{Equal,          NotEqual, AboveOrEqual, Below,      Negative,
                                          NotNegative,    Overflow, NoOverflow,   Above,      BelowOrEqual,
                                          GreaterOrEqual, Less,     Greater,      LessOrEqual};
  const bool is_always_taken = word.bits(3, 0) >= kConditions.size();
  set_transfer(result, is_always_taken ? InstructionKind::Jump : InstructionKind::ConditionalJump,
               word.signed_bits(23, 5));
  if (!is_always_taken) result.condition = kConditions[word.bits(3, 0)];
}

/// cbz, cbnz, tbz and tbnz.
void decode_jump_on_register(Word word, DecodedInstruction& result) {
  const bool tests_bit = word.bit(25);
  const bool if_nonzero = word.bit(24);
  set_transfer(result, InstructionKind::ConditionalJump, word.signed_bits(tests_bit ? 18 : 23, 5));
  result.opcode = Opcode::Compare;
  result.condition = if_nonzero ? Condition::NotEqual : Condition::Equal;
  result.second = register_or_zero(word.rd(), word.width());
  if (!tests_bit) return;
  if (word.bits(23, 19) == 31) {
    result.condition = if_nonzero ? Condition::Negative : Condition::NotNegative;
  } else {
    result.opcode = Opcode::BitTest;
    result.second.value = (word.bit(31) ? 32 : 0) + word.bits(23, 19);
  }
}

/// br, blr and ret, and their forms that authenticate the pointer.
bool decode_jump_to_register(Word word, DecodedInstruction& result) {
  const unsigned operation = word.bits(23, 21);
  const bool authenticates = word.bits(15, 11) == 1;
  const bool is_plain = word.bits(15, 10) == 0 && word.rd() == 0 && !word.bit(24);
  if (word.rm() != 31 || (!authenticates && !is_plain) || operation > 5 || operation == 3) return false;
  if (operation >= 2) {  // with the returns from exceptions
    result.instruction.kind = InstructionKind::Return;
    return true;
  }
  result.instruction.kind = operation == 0 ? InstructionKind::IndirectJump : InstructionKind::IndirectCall;
  result.first = register_or_zero(word.rn(), 8);
  if (operation == 1) result.written_registers = kWrittenByCall;
  return true;
}

bool decode_exception(Word word, DecodedInstruction& result) {
  const unsigned operation = word.bits(23, 21);
  const bool is_trap = operation == 1 || operation == 2;  // brk, hlt
  result.instruction.kind = is_trap ? InstructionKind::Trap : InstructionKind::System;
  if (!is_trap) result.written_registers = bit_of(kX0);
  return word.bits(4, 2) == 0;
}

/// Signing and authenticating count as no change to a register, which still leads to the same place.
void decode_hint(Word word, DecodedInstruction& result) {
  constexpr unsigned kLastWait = 5;  // yield, wfe, wfi, sev, sevl
  const unsigned number = word.bits(11, 5);
  const bool waits = number != 0 && number <= kLastWait;
  result.instruction.kind = waits ? InstructionKind::System : InstructionKind::Nop;
  result.second = constant(number);
  if (number == 0) result.opcode = Opcode::Padding;
}

void decode_system(Word word, DecodedInstruction& result) {
  constexpr unsigned kThreadPointer = 0x5e82;  // tpidr_el0
  constexpr unsigned kFlags = 0x5a10;          // nzcv
  const unsigned name = word.bits(19, 5);
  const bool reads = word.bit(21);
  result.instruction.kind = InstructionKind::System;
  if (word.matches(0xfffff01f, 0xd503301f)) result.instruction.kind = InstructionKind::Atomic;  // barriers
  if (word.bit(20) && (name == kThreadPointer || name == kFlags)) result.instruction.kind = InstructionKind::Move;
  if (word.matches(0xffffffe0, 0xd50b7420)) {  // dc zva, with which memset clears a cache line
    result.instruction.kind = InstructionKind::Move;
    result.instruction.writes_memory = true;
  }
  const bool changes_flags = word.matches(0xffffff9f, 0xd500401f);  // cfinv, xaflag, axflag
  result.instruction.writes_flags = changes_flags || (!reads && word.bit(20) && name == kFlags);
  if (reads) set_written(result, word.rd());
}

}  // namespace

bool decode_control(Word word, DecodedInstruction& result) {
  if (word.matches(0x7c000000, 0x14000000)) {
    set_transfer(result, word.bit(31) ? InstructionKind::Call : InstructionKind::Jump, word.signed_bits(25, 0));
    if (word.bit(31)) result.written_registers = kWrittenByCall;
  } else if (word.matches(0xff000000, 0x54000000)) {
    decode_jump_on_flags(word, result);
  } else if (word.matches(0x7c000000, 0x34000000)) {
    decode_jump_on_register(word, result);
  } else if (word.matches(0x7e000000, 0x74000000)) {  // Armv9.6's cb<cc>, which compares two operands itself
    set_transfer(result, InstructionKind::ConditionalJump, word.signed_bits(13, 5));
  } else if (word.matches(0xffc0001f, 0x5500001f)) {  // retaasppc, retabsppc
    result.instruction.kind = InstructionKind::Return;
  } else if (word.matches(0xfe000000, 0xd6000000)) {
    return decode_jump_to_register(word, result);
  } else if (word.matches(0xff000000, 0xd4000000)) {
    return decode_exception(word, result);
  } else if (word.matches(0xfffff01f, 0xd503201f)) {
    decode_hint(word, result);
  } else if (word.matches(0xff800000, 0xd5000000)) {
    decode_system(word, result);
  } else {
    return false;
  }
  return true;
}

}  // namespace cfgprof::aarch64
