#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <optional>
#include <vector>

#include "../random.h"
#include "native_interpreter.h"

namespace cfgprof::test {

/// The encodings that share a row, an opcode and a form.
struct EncodingFamily {
  int row = 0;
  int opcode = 0;
  std::vector<int> selectors;
  const Form* form = nullptr;
};

/// All the families that the interpreter supports.
std::vector<EncodingFamily> supported_families();

struct Instruction {
  std::array<U8, 32> bytes{};  // random ones follow it
  ZydisDecodedInstruction decoded{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
};

/// An instruction of the family, with random registers, addressing, immediates, masking and further prefixes. Absent if
/// those made it invalid.
std::optional<Instruction> random_instruction(const EncodingFamily& family, Random& random);

}  // namespace cfgprof::test
