#include "binary/isa/decoded_instruction.h"

namespace cfgprof {

std::optional<Operand> DecodedInstruction::source_of(const Operand& place) const {
  if (!is_copy() && opcode != Opcode::CopyPair) return std::nullopt;
  if (first.same_place(place)) return second;
  if (opcode != Opcode::CopyPair) return std::nullopt;
  const auto partner_of = [&](Operand operand) {
    if (operand.is_memory()) {
      operand.value += operand.width;
      return operand;
    }
    if (third == Register::None) return Operand{};
    return Operand{.kind = Operand::Kind::Register, .width = operand.width, .base = third};
  };
  return partner_of(first).same_place(place) ? std::optional(partner_of(second)) : std::nullopt;
}

}  // namespace cfgprof
