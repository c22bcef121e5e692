#pragma once

#include "collect/lookahead/x86_64/interpreter/operands.h"

/// The zero, sign and parity flags of a result.
INLINE U64 flags_of(U64 result, U64 size) {
  const U64 top = result << spare_bits(size);
  return is_zero(top) * kZero | (top >> 63) * kSign | (result & 0xff) << 8;
}

/// Writes the flags that the instruction writes. Those that the manual leaves undefined become unknown.
INLINE void put_flags(struct Machine* m, const struct Step* s, U64 flags, U64 unknown) {
  m->flags = choose(s->action.kept_flags, m->flags, flags);
  m->unknown_flags = choose(s->action.kept_flags, m->unknown_flags, unknown | s->action.undefined_flags);
}

INLINE void put_result(struct Machine* m, const struct Step* s, struct Value result, U64 other_flags) {
  put_flags(m, s, flags_of(result.bits, s->action.size) | other_flags,
            all_if(result.unknown << spare_bits(s->action.size)));
  put_target(m, s, result);
}

INLINE int condition_is_unknown(const struct Machine* m, const struct Step* s) {
  return (m->unknown_flags & s->action.tested_flags) != 0;
}

/// Returns 1 or 0. For a test of parity, the parity takes the carry's position in the truth table.
INLINE U64 condition_holds(const struct Machine* m, const struct Step* s) {
  const U64 flags = UNLIKELY(s->action.tested_flags == kParity) ? ~count_ones(m->flags & kParity) & 1 : m->flags & 15;
  return (U64)s->action.detail >> flags & 1;
}

/// left + right + carry, or left - right - carry, with its flags.
INLINE struct Value add_with_flags(struct Machine* m, const struct Step* s, struct Value left, struct Value right,
                                   U64 subtracts, struct Value carry) {
  // Shifted to the top of a word, operands of every size carry and overflow in the same way.
  const U64 spare = spare_bits(s->action.size);
  const U64 a = left.bits << spare;
  const U64 b = (right.bits ^ -subtracts) << spare;
  const U64 sum = a + b + ((carry.bits ^ subtracts) << spare);
  const U64 unknown = all_if((left.unknown | right.unknown | carry.unknown) << spare);
  const U64 carried = (((a & b) | ((a | b) & ~sum)) >> 63) ^ subtracts;
  const U64 overflowed = ((a ^ sum) & (b ^ sum)) >> 63;
  const U64 result = sum >> spare;
  put_flags(m, s, carried | is_zero(sum) * kZero | (sum >> 63) * kSign | overflowed * kOverflow | (result & 0xff) << 8,
            unknown);
  return (struct Value){result, unknown};
}
