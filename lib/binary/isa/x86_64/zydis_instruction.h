#pragma once

#include <Zydis/Zydis.h>

#include <array>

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

}  // namespace cfgprof::x86_64
