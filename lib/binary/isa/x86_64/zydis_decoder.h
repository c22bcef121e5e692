#pragma once

#include <cstdint>

#include "binary/isa/decoded_instruction.h"

namespace cfgprof {

/// A number within an instruction's bytes, and how it becomes an operand's value.
struct NumberField {
  std::uint8_t offset = 0;
  std::uint8_t size = 0;  // 0 if there is none
  bool is_signed = false;
  bool is_relative = false;  // to the next instruction
};

/// A decoded instruction, and what it takes to get from it to any other that differs only in its numbers.
struct InstructionForm {
  DecodedInstruction decoded;
  NumberField first;
  NumberField second;
  /// The bytes before the numbers; 0 if they do not settle everything else.
  std::uint8_t leading_bytes = 0;
};

InstructionForm decode_with_zydis(ByteView code, ElfAddress address);

}  // namespace cfgprof
