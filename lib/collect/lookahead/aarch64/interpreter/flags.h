#pragma once

// The condition flags.

#include "collect/lookahead/aarch64/interpreter/registers.h"

/// 1 or 0, and whether that is unknown.
INLINE struct Value condition_of(const struct Machine* m, U64 condition) {
  // For each pair of opposite conditions: the flags that it reads, and a bit for each value of the flags at which its
  // first holds. The pairs are eq, cs, mi and vs, and then hi, ge, gt and al.
  const U64 pair = condition >> 1 & 7;
  const U64 read = 0x0d961824 >> pair * 4 & kAllFlags;
  const U64 table = choose(-(pair >> 2), 0xffff0a05aa550c0c, 0xaaaaff00ccccf0f0);
  const U64 negates = condition & ~((condition + 1) >> 4) & 1;  // `nv` means "always" too
  return (struct Value){(table >> ((pair * 16 + m->flags) & 63) & 1) ^ negates, is_nonzero(m->unknown_flags & read)};
}

/// Whether the value is zero, as 1 or 0. One bit that is known to be set decides it.
INLINE struct Value zero_test_of(struct Value value) {
  const U64 may_be_zero = is_zero(value.bits & ~value.unknown);
  return (struct Value){may_be_zero, may_be_zero & is_nonzero(value.unknown)};
}

INLINE void set_flags_of_logic(struct Machine* m, struct Value result, U64 size) {
  const struct Value top = shifted_left(result, spare_bits(size));
  const struct Value zero = zero_test_of(top);
  m->flags = (top.bits >> 63) * kNegative | zero.bits * kZero;
  m->unknown_flags = (top.unknown >> 63) * kNegative | zero.unknown * kZero;
}

/// For `left + right + carry`.
INLINE void set_flags_of_sum(struct Machine* m, struct Value left, struct Value right, struct Value carry, U64 size) {
  const U64 spare = spare_bits(size);
  const U64 a = left.bits << spare;
  const U64 b = right.bits << spare;
  const U64 sum = a + b + (carry.bits << spare);
  m->flags = (sum >> 63) * kNegative | is_zero(sum) * kZero | (((a & b) | ((a | b) & ~sum)) >> 63) * kCarry |
             ((a ^ sum) & (b ^ sum)) >> 63;
  m->unknown_flags = all_if((left.unknown | right.unknown | carry.unknown) << spare) & kAllFlags;
}

/// For `ccmp` and `fccmp`: keeps the flags that were just set only if the condition held before.
INLINE U64 keep_flags_if(struct Machine* m, U64 word, struct Value held) {
  m->flags = choose(-held.bits, m->flags, bits_of(word, 3, 0));
  m->unknown_flags = ((m->unknown_flags & -held.bits) | -held.unknown) & kAllFlags;
  return kGoingOn;
}
