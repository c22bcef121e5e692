#include "binary/isa/aarch64/word.h"

namespace cfgprof::aarch64 {
namespace {

constexpr std::uint32_t kLldFill = 0xd4d4d4d4;
constexpr std::uint32_t kGoTrap = 0xbea71700;

bool decode_group(Word word, DecodedInstruction& result) {
  const unsigned group = word.bits(28, 25);
  if (word.bits(31, 16) == 0 || word.value() == kLldFill || word.value() == kGoTrap) {  // udf, and its like
    result.instruction.kind = InstructionKind::Trap;
    if (word.value() == 0 || word.value() == kLldFill) result.opcode = Opcode::Padding;
    return true;
  }
  if ((group & 0b0101) == 0b0100) return decode_memory_access(word, result);
  if ((group & 0b1110) == 0b1000) return decode_with_constant(word, result);
  if ((group & 0b1110) == 0b1010) return decode_control(word, result);
  if ((group & 0b0111) == 0b0101) return decode_with_registers(word, result);
  if ((group & 0b0111) == 0b0111) return decode_float_or_neon(word, result);
  if (group == 0b0010) return decode_sve(word, result);
  result.instruction.kind = InstructionKind::Vector;  // SME, the matrix extension
  return group == 0 && word.bit(31);
}

}  // namespace

DecodedInstruction ArmIsa::decode(ByteView code, ElfAddress address) const {
  const auto length = static_cast<std::uint8_t>(std::min(code.size(), kInstructionBytes));
  DecodedInstruction result{.instruction = {address, length, InstructionKind::Arithmetic}};
  if (length == kInstructionBytes && decode_group(Word(code), result)) return result;
  return {.instruction = {address, length, InstructionKind::Trap}, .opcode = Opcode::Invalid};
}

}  // namespace cfgprof::aarch64
