#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <cstdint>

#include "base/bytes/bytes.h"
#include "binary/isa/decoded_instruction.h"

namespace cfgprof::x86_64 {

struct ZydisInstruction {
  ZydisDecodedInstruction info;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
};

/// Decodes the start of `code`. Returns whether that is a valid instruction.
bool run_zydis(ByteView code, ZydisInstruction& result);
Opcode opcode_of(const ZydisDecodedInstruction& info);
InstructionKind kind_of(const ZydisInstruction& source);

/// The position of a displacement or an immediate in an instruction's bytes, and how it becomes an operand's value.
struct NumberField {
  std::uint8_t offset = 0;
  std::uint8_t size = 0;  // 0 if there is none
  bool is_signed = false;
  bool is_relative = false;  // to the next instruction
};

/// A decoded instruction, and the fields to reread for another that differs only in its displacement and immediate.
struct InstructionForm {
  DecodedInstruction decoded;
  NumberField first;
  NumberField second;
  /// How many bytes precede those fields; 0 if these bytes do not determine the rest of the instruction.
  std::uint8_t leading_bytes = 0;
};

InstructionForm decode_with_zydis(ByteView code, ElfAddress address);

}  // namespace cfgprof::x86_64
