#pragma once

#include <span>

#include "random_instruction.h"

namespace cfgprof::test {

/// Makes operands among which equal lanes, edges of ranges and exact floating-point results are common.
class RandomStates {
 public:
  explicit RandomStates(Random& random);

  /// Fills `data` too. The instruction's memory operands, if need be by a new displacement, mostly lie in it.
  void fill(Registers& registers, std::span<U64> data, Instruction& instruction);
  /// Marks some of the words' bits as unknown, and gives those bits other values.
  void make_partly_unknown(std::span<U64> values, std::span<U64> unknown);
  U32 mxcsr();

 private:
  U64 integer();
  void point_operand_at(Registers& registers, Instruction& instruction, const ZydisDecodedOperandMem& operand,
                        U64 address);

  Random& random_;
  std::vector<std::vector<U64>> pools_;  // each of one kind of value
};

}  // namespace cfgprof::test
