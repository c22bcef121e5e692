#pragma once

#include <Zydis/Zydis.h>

#include <array>

#include "binary/isa/decoded_instruction.h"

namespace cfgprof {

struct ZydisInstruction {
  ZydisDecodedInstruction info;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
};

/// Returns whether `code` begins with an instruction.
bool run_zydis(ByteView code, ZydisInstruction& result);
Opcode opcode_of(const ZydisDecodedInstruction& info);
InstructionKind kind_of(const ZydisInstruction& source);

}  // namespace cfgprof
