// Floating point, NEON and SVE. Only their cost, and what they do to general registers and the flags, matter here.

#include "binary/isa/aarch64/word.h"

namespace cfgprof::aarch64 {
namespace {

bool is_float_division(Word word) {
  return word.matches(0xff20fc00, 0x1e201800) || word.matches(0xff3ffc00, 0x1e21c000) ||  // fdiv, fsqrt
         word.matches(0xbfa0fc00, 0x2e20fc00) || word.matches(0xbfbffc00, 0x2ea1f800);    // and their vector forms
}

void decode_scalar_float(Word word, DecodedInstruction& result) {
  result.instruction.kind = InstructionKind::Float;
  if (word.bit(24)) return;
  const bool converts = !word.bit(21) || word.bits(15, 10) == 0;
  if (converts) {
    const unsigned operation = word.bits(18, 16);
    const bool from_integer = operation == 2 || operation == 3 || operation == 7;
    if (!from_integer) set_written(result, word.rd());
    result.instruction.writes_flags = word.matches(0xfffffc00, 0x1e7e0000);  // fjcvtzs
  } else if (word.bits(13, 10) == 0b1000 || word.bits(11, 10) == 1) {        // fcmp, fccmp
    result.instruction.writes_flags = true;
    result.opcode = Opcode::FloatCompare;
    result.first.width = word.bit(22) ? 8 : 4;
  }
}

}  // namespace

bool decode_float_or_neon(Word word, DecodedInstruction& result) {
  result.instruction.kind = InstructionKind::Vector;
  const bool is_scalar_float = word.bit(28) && !word.bit(30);
  if (is_scalar_float) decode_scalar_float(word, result);
  if (word.matches(0xbfe0ec00, 0x0e002c00)) {  // smov, umov
    result.instruction.kind = InstructionKind::Move;
    set_written(result, word.rd());
  }
  if (is_float_division(word)) result.instruction.kind = InstructionKind::Divide;
  if (is_scalar_float) return !word.bit(29);
  return !word.bit(31) || word.bits(31, 24) == 0xce;  // SHA-3, SHA-512 and their like
}

bool decode_sve(Word word, DecodedInstruction& result) {
  result.instruction.kind = InstructionKind::Vector;
  if (word.bit(31)) {
    const bool stores = word.bits(31, 29) == 7;
    result.instruction.kind = InstructionKind::Move;
    (stores ? result.instruction.writes_memory : result.instruction.reads_memory) = true;
    return true;
  }
  const unsigned top = word.bits(31, 24);
  // Comparisons, and most operations on predicates, set the flags.
  const bool counts_lanes = top == 0x25 && word.bits(21, 20) == 2 && word.bits(15, 14) == 2;  // cntp, incp
  const bool has_wide_constant = top == 0x25 && word.bit(21) && word.bits(15, 14) == 3;
  const bool is_match = word.matches(0xffa0e000, 0x45208000);
  result.instruction.writes_flags = top == 0x24 || is_match || (top == 0x25 && !counts_lanes && !has_wide_constant);
  const bool counts_elements = word.matches(0xff20e000, 0x0420e000);  // cntb, incd
  const bool takes_last = word.matches(0xff2ee000, 0x0520a000);       // lasta, clastb
  if (counts_lanes || counts_elements || takes_last) set_written(result, word.rd());
  if (word.matches(0xff20f000, 0x04205000))
    result.written_registers = bit_of(static_cast<Register>(word.rd()));  // addvl
  return true;
}

}  // namespace cfgprof::aarch64
