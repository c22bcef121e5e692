#pragma once

#include "form_builder.h"

namespace cfgprof::lookahead {

// Each gives the form of an instruction of its kind, and nothing for any other.

std::optional<Form> control_form(const Specimen& specimen);
std::optional<Form> integer_form(const Specimen& specimen);
std::optional<Form> mask_form(const Specimen& specimen);
std::optional<Form> vector_form(const Specimen& specimen);
/// For what is not modelled, but can be stepped over by making its results unknown.
std::optional<Form> forgetting_form(const Specimen& specimen);

/// The operands that assembly language shows.
inline std::vector<Operand> visible_operands(const Specimen& specimen) {
  std::vector<Operand> visible = specimen.operands;
  std::erase_if(visible, [](const Operand& operand) { return operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN; });
  return visible;
}

}  // namespace cfgprof::lookahead
