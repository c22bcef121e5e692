#pragma once

#include "form_builder.h"

namespace cfgprof::lookahead {

// Each returns the form of an instruction of its kind, and nothing for any other instruction.

std::optional<Form> control_form(const SampleInstruction& sample);
std::optional<Form> integer_form(const SampleInstruction& sample);
std::optional<Form> mask_form(const SampleInstruction& sample);
std::optional<Form> vector_form(const SampleInstruction& sample);
/// For an instruction that is not modelled, but can be stepped over by making its results unknown.
std::optional<Form> clobber_form(const SampleInstruction& sample);

/// The operands that assembly language shows.
inline std::vector<Operand> visible_operands(const SampleInstruction& sample) {
  std::vector<Operand> visible = sample.operands;
  std::erase_if(visible, [](const Operand& operand) { return operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN; });
  return visible;
}

}  // namespace cfgprof::lookahead
