#include "binary/isa/x86_64/condition.h"

namespace cfgprof {

std::optional<bool> condition_holds(Condition condition, std::uint16_t flags) {
  const bool carry = (flags & 0x001) != 0;
  const bool parity = (flags & 0x004) != 0;
  const bool zero = (flags & 0x040) != 0;
  const bool sign = (flags & 0x080) != 0;
  const bool overflow = (flags & 0x800) != 0;
  switch (condition) {
    case Condition::Overflow:
      return overflow;
    case Condition::NoOverflow:
      return !overflow;
    case Condition::Below:
      return carry;
    case Condition::AboveOrEqual:
      return !carry;
    case Condition::Equal:
      return zero;
    case Condition::NotEqual:
      return !zero;
    case Condition::BelowOrEqual:
      return carry || zero;
    case Condition::Above:
      return !carry && !zero;
    case Condition::Negative:
      return sign;
    case Condition::NotNegative:
      return !sign;
    case Condition::Parity:
      return parity;
    case Condition::NoParity:
      return !parity;
    case Condition::Less:
      return sign != overflow;
    case Condition::GreaterOrEqual:
      return sign == overflow;
    case Condition::LessOrEqual:
      return zero || sign != overflow;
    case Condition::Greater:
      return !zero && sign == overflow;
    case Condition::Other:
      break;
  }
  return std::nullopt;
}

}  // namespace cfgprof
