#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <optional>
#include <vector>

#include "random.h"

namespace cfgprof::test {

/// The encodings that share a row, an opcode and a form.
struct EncodingFamily {
  int row = 0;
  int opcode = 0;
  std::vector<int> selectors;
  const Form* form = nullptr;
};

/// All that the interpreter does not refuse outright.
std::vector<EncodingFamily> supported_families();

struct Instruction {
  std::array<U8, 32> bytes{};  // random ones follow it
  ZydisDecodedInstruction decoded{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
};

/// With random registers, addressing, immediates, masking and further prefixes. Nothing if those made it invalid.
std::optional<Instruction> random_instruction(const EncodingFamily& family, Random& random);

}  // namespace cfgprof::test
