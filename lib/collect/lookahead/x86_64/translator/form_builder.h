#pragma once

#include "sample_instruction.h"

namespace cfgprof::lookahead {

/// Builds a Form. It starts with the sample's layout and flags, and with no operands: sources read as zero and the
/// result is discarded. Sizes follow from the operands, unless they are set afterwards.
class FormBuilder {
 public:
  FormBuilder(const SampleInstruction& sample, Operation operation, int variant = 0);

  FormBuilder& target(const Operand& operand);
  FormBuilder& left(const Operand& operand);
  FormBuilder& right(const Operand& operand);
  FormBuilder& left_register(int number) { return set(form_.classes[kLeft], kClassGeneral + number); }
  FormBuilder& right_constant(int value);
  /// `target = first OP second` with three operands, and `target OP= source` with two.
  FormBuilder& binary(const std::vector<Operand>& operands);
  /// Reads two operands and writes only flags.
  FormBuilder& comparing(const Operand& first, const Operand& second);

  FormBuilder& size(int bytes) { return set(form_.action.size, bytes); }
  FormBuilder& source_size(int bytes) { return set(form_.action.source_size, bytes); }
  FormBuilder& lane_size(int bytes) { return set(form_.action.lane_size, bytes); }
  FormBuilder& detail(int value) { return set(form_.action.detail, value); }
  FormBuilder& immediate(int value);
  FormBuilder& with(Trait trait);
  /// The condition is the opcode's low four bits.
  FormBuilder& conditional();
  /// The memory operand is not accessed.
  FormBuilder& address_only() { return set(form_.action.access, kAccessAddress); }

  /// Absent if an operand is of a kind that the interpreter does not support.
  std::optional<Form> form() const { return is_supported_ ? std::optional(form_) : std::nullopt; }

 private:
  template <typename Number>
  FormBuilder& set(Number& field, int value) {
    field = static_cast<Number>(value);
    return *this;
  }
  void place(Slot slot, const Operand& operand);
  void place_memory(Slot slot, const Operand& operand);

  const SampleInstruction& sample_;
  Form form_{};
  bool is_supported_ = true;
};

/// A form without operands, for an instruction that ends a trace, or for a prefix byte.
Form bare_form(Operation operation);

/// The number of a general register, whichever part of it is meant.
int register_number(const Operand& operand);

}  // namespace cfgprof::lookahead
