// Loads, stores and atomic operations.

#include "binary/isa/aarch64/word.h"

namespace cfgprof::aarch64 {
namespace {

bool is_vector(Word word) { return word.bit(26); }
Register base_of(Word word) { return static_cast<Register>(word.rn()); }

/// Sets up a copy between `memory` and the register Rt, which has `width` bytes.
void set_access(Word word, DecodedInstruction& result, bool loads, Opcode opcode, const Operand& memory,
                std::uint8_t width) {
  const Operand value = is_vector(word) ? Operand{.width = width} : register_or_zero(word.rd(), width);
  result.opcode = opcode;
  result.instruction.kind = InstructionKind::Move;
  (loads ? result.instruction.reads_memory : result.instruction.writes_memory) = true;
  result.first = loads ? value : memory;
  result.second = loads ? memory : value;
  if (loads && !is_vector(word)) set_written(result, word.rd());
}

void step_base(Word word, DecodedInstruction& result) {
  result.written_registers |= bit_of(base_of(word));
  if (base_of(word) == kStackPointer) result.instruction.kind = InstructionKind::Stack;
}

void set_atomic(DecodedInstruction& result) {
  result.instruction.kind = InstructionKind::Atomic;
  result.instruction.reads_memory = result.instruction.writes_memory = true;
}

bool decode_literal(Word word, DecodedInstruction& result) {
  const unsigned size = word.bits(31, 30);
  if (size == 3) {
    result.instruction.kind = InstructionKind::Nop;  // a prefetch
    return !is_vector(word);
  }
  const bool extends_sign = size == 2 && !is_vector(word);
  const auto width = static_cast<std::uint8_t>(4U << (extends_sign ? 0 : size));
  set_access(word, result, true, extends_sign ? Opcode::SignExtend : Opcode::Copy,
             memory_at(Register::None, relative_to(result, word.signed_bits(23, 5) * 4), width),
             extends_sign ? 8 : width);
  return true;
}

bool decode_pair(Word word, DecodedInstruction& result) {
  const unsigned size = word.bits(31, 30);
  if (size == 3) return false;
  const auto width = static_cast<std::uint8_t>(4U << (is_vector(word) ? size : size / 2));
  const bool steps = word.bit(23);
  const bool steps_afterwards = steps && !word.bit(24);
  const std::int64_t offset = steps_afterwards ? 0 : word.signed_bits(21, 15) * width;
  // The slots of an access that moves its base cannot be told from those that later instructions name.
  set_access(word, result, word.bit(22), steps || is_vector(word) || size == 1 ? Opcode::Other : Opcode::CopyPair,
             memory_at(base_of(word), offset, width), width);
  if (!is_vector(word)) result.third = register_or_none(word.rt2());
  if (word.bit(22) && !is_vector(word)) set_written(result, word.rt2());
  if (steps) step_base(word, result);
  return true;
}

/// A load or a store of one register. `memory` lacks only its width.
bool set_single_access(Word word, DecodedInstruction& result, Operand memory) {
  const unsigned size = word.bits(31, 30);
  const unsigned operation = word.bits(23, 22);
  memory.width = static_cast<std::uint8_t>(is_vector(word) && word.bit(23) ? 16 : 1U << size);
  if (is_vector(word)) {
    set_access(word, result, word.bit(22), Opcode::Copy, memory, memory.width);
    return !word.bit(23) || size == 0;
  }
  if (size == 3 && operation == 2) {
    result.instruction.kind = InstructionKind::Nop;  // a prefetch
    return true;
  }
  const std::uint8_t loaded_width = size == 3 || operation == 2 ? 8 : 4;
  set_access(word, result, operation != 0, operation >= 2 ? Opcode::SignExtend : Opcode::Copy, memory,
             operation == 0 ? memory.width : loaded_width);
  return size < 2 || operation != 3;
}

unsigned access_shift_of(Word word) { return is_vector(word) && word.bit(23) ? 4 : word.bits(31, 30); }

bool decode_with_index(Word word, DecodedInstruction& result) {
  Operand memory = memory_at(base_of(word), 0);
  memory.index = register_or_none(word.rm());
  memory.scale = static_cast<std::uint8_t>(1U << (word.bit(12) ? access_shift_of(word) : 0));
  memory.index_width = word.bit(13) ? 0 : 4;
  memory.index_is_signed = word.bit(15);
  return set_single_access(word, result, memory) && word.bit(14);
}

bool decode_single(Word word, DecodedInstruction& result) {
  if (word.bit(24)) {
    return set_single_access(word, result,
                             memory_at(base_of(word), std::int64_t{word.bits(21, 10)} << access_shift_of(word)));
  }
  const unsigned form = word.bits(11, 10);
  if (!word.bit(21)) {  // unscaled, stepping afterwards, unprivileged, stepping first
    const bool is_valid =
        set_single_access(word, result, memory_at(base_of(word), form == 1 ? 0 : word.signed_bits(20, 12)));
    if (word.bit(10)) {
      // What it accessed is no longer where its operand says.
      if (result.instruction.reads_memory) result.second = {.width = result.second.width};
      if (result.instruction.writes_memory) result.opcode = Opcode::Other;
      step_base(word, result);
    }
    return is_valid;
  }
  if (form == 2) return decode_with_index(word, result);
  set_access(word, result, true, Opcode::Other, memory_at(base_of(word), 0), 8);
  if (form == 0 && !word.matches(0x00fffc00, 0x00bfc000)) set_atomic(result);  // all but ldapr
  if (form == 3) step_base(word, result);                                      // ldraa, ldrab
  return !is_vector(word) && (form == 0 || word.bits(31, 30) == 3);
}

/// Exclusive and ordered accesses, and compare-and-swap.
bool decode_exclusive(Word word, DecodedInstruction& result) {
  const bool is_ordered = word.bit(23) && !word.bit(21);
  const bool swaps = word.bit(21) && (word.bit(23) || !word.bit(31));
  const auto width = static_cast<std::uint8_t>(1U << word.bits(31, 30));
  set_access(word, result, word.bit(22) && !swaps, Opcode::Other, memory_at(base_of(word), 0, width), width);
  if (is_ordered) return !word.bit(24);
  result.instruction.kind = InstructionKind::Atomic;
  if (swaps) set_atomic(result);
  if (swaps || !word.bit(22)) set_written(result, word.rm());
  if (swaps && !word.bit(23)) set_written(result, word.rm() | 1U);
  if (!swaps && word.bit(22) && word.bit(21)) set_written(result, word.rt2());
  return !word.bit(24);
}

/// ld1 to ld4, and st1 to st4.
bool decode_structures(Word word, DecodedInstruction& result) {
  set_access(word, result, word.bit(22), Opcode::Other, memory_at(base_of(word), 0, 16), 16);
  if (word.bit(23)) step_base(word, result);
  return !word.bit(31);
}

/// The newer ones: ordered accesses with an offset, memory tags, wide atomics, and copying and filling.
void decode_extension(Word word, DecodedInstruction& result) {
  if (!word.bit(21) && word.bits(11, 10) == 0 && !is_vector(word)) {  // ldapur, stlur
    set_single_access(word, result, memory_at(base_of(word), word.signed_bits(20, 12)));
    return;
  }
  set_atomic(result);
  result.written_registers = bit_of(base_of(word));
  set_written(result, word.rd());
  set_written(result, word.rm());
  if (!word.bit(21) && word.bits(11, 10) == 1) {  // cpy, set
    result.instruction.kind = InstructionKind::String;
    result.instruction.writes_flags = true;
  }
}

}  // namespace

bool decode_memory_access(Word word, DecodedInstruction& result) {
  switch (word.bits(29, 28)) {
    case 0:
      return is_vector(word) ? decode_structures(word, result) : decode_exclusive(word, result);
    case 1:
      if (!word.bit(24)) return decode_literal(word, result);
      decode_extension(word, result);
      return true;
    case 2:
      return decode_pair(word, result);
    default:
      return decode_single(word, result);
  }
}

}  // namespace cfgprof::aarch64
