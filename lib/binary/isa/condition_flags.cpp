#include "binary/isa/condition_flags.h"

#include <array>

namespace cfgprof {

std::optional<bool> is_taken(Condition condition, std::uint16_t flags) {
  if (condition == Condition::Other) return std::nullopt;
  const auto any_of = [&](unsigned bits) { return (flags & bits) != 0; };
  const bool less = any_of(kSignFlag) != any_of(kOverflowFlag);
  // `Condition` lists each of these, followed by its opposite.
  const std::array holds = {
      any_of(kOverflowFlag),            // Overflow
      any_of(kBorrowFlag),              // Below
      any_of(kZeroFlag),                // Equal
      any_of(kBorrowFlag | kZeroFlag),  // BelowOrEqual
      any_of(kSignFlag),                // Negative
      any_of(kUnorderedFlag),           // Unordered
      less,                             // Less
      less || any_of(kZeroFlag),        // LessOrEqual
  };
  const auto number = static_cast<unsigned>(condition);
  return holds.at(number / 2) == (number % 2 == 0);
}

}  // namespace cfgprof
