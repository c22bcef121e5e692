#pragma once

#include "sample_instruction.h"

namespace cfgprof::lookahead {

/// A form in the making. It starts with the specimen's layout and flags, and with no operands: sources read as zero and
/// the result is discarded. Sizes follow from the operands, unless they are set afterwards.
class Draft {
 public:
  Draft(const Specimen& specimen, Operation operation, int variant = 0);

  Draft& target(const Operand& operand);
  Draft& left(const Operand& operand);
  Draft& right(const Operand& operand);
  Draft& left_register(int number);
  Draft& right_constant(int value);
  /// `target = first OP second` with three operands, and `target OP= source` with two.
  Draft& binary(const std::vector<Operand>& operands);
  /// Reads two operands and writes only flags.
  Draft& comparing(const Operand& first, const Operand& second);

  Draft& size(int bytes);
  Draft& source_size(int bytes);
  Draft& lane_size(int bytes);
  Draft& detail(int value);
  Draft& immediate(int value);
  Draft& with(Trait trait);
  /// The condition is the opcode's low four bits.
  Draft& conditional();
  /// The memory operand is not accessed.
  Draft& address_only();

  /// Nothing if an operand is of a kind that the interpreter does not hold.
  std::optional<Form> form() const;

 private:
  void place(Slot slot, const Operand& operand);
  void place_memory(Slot slot, const Operand& operand);

  const Specimen& specimen_;
  Form form_{};
  bool fits_ = true;
};

/// For what ends a trace, or is not yet an instruction.
Form bare_form(Operation operation);

/// The number of a general register, whichever part of it is meant.
int register_number(const Operand& operand);

}  // namespace cfgprof::lookahead
