#pragma once

// Fused multiply-add. It rounds only once, so the product and the sum are kept in 128 bits.

#include "collect/lookahead/interpreter/float_arithmetic.h"

struct Wide {
  U64 high;
  U64 low;
};

/// Shifts right, and sets the lowest (sticky) bit if any set bit was lost.
INLINE struct Wide wide_shifted_down(struct Wide value, U64 distance) {
  if (distance > 63) return (struct Wide){0, shifted_down(value.high | is_nonzero(value.low), distance - 64)};
  return (struct Wide){value.high >> distance, value.high << 1 << (63 - distance) | shifted_down(value.low, distance)};
}

INLINE struct Wide wide_negated_if(struct Wide value, U64 negative) {
  return (struct Wide){(value.high ^ -negative) + (negative & is_zero(value.low)), negated_if(value.low, negative)};
}

INLINE struct Wide wide_sum(struct Wide a, struct Wide b) {
  const U64 low = a.low + b.low;
  return (struct Wide){a.high + b.high + (((a.low & b.low) | ((a.low | b.low) & ~low)) >> 63), low};
}

/// left * right + addend. Each must be zero or normal.
NOINLINE U64 float_fused(U64 left, U64 right, U64 addend, U64 size) {
  const struct Unpacked a = unpack(left, size);
  const struct Unpacked b = unpack(right, size);
  const struct Unpacked c = unpack(addend, size);
  const U64 negative = a.negative ^ b.negative;
  if (a.significand == 0 || b.significand == 0) return c.significand != 0 ? addend : addend & -negative;

  // Both terms leave the top bit free, for a carry or a sign. Their lowest bits are zero, so bits are lost only from
  // a term that is too small to cancel the other.
  const U64 half_of_a = a.significand >> 1;
  const struct Wide product = {high_word_of_product(half_of_a, b.significand), half_of_a * b.significand};
  const struct Wide other = {c.significand >> 1, 0};
  const S64 product_exponent = a.exponent + b.exponent + 1;
  const S64 lead = (c.exponent - 63 - product_exponent) & (S64)all_if(c.significand);
  const U64 addend_leads_by = (U64)(lead & ~(lead >> 63));
  const U64 subtracts = negative ^ c.negative;
  struct Wide sum = wide_sum(wide_shifted_down(product, addend_leads_by),
                             wide_negated_if(wide_shifted_down(other, addend_leads_by - (U64)lead), subtracts));
  if ((sum.high | sum.low) == 0) return 0;
  const U64 changes_sign = subtracts & sum.high >> 63;
  sum = wide_negated_if(sum, changes_sign);
  const U64 excess = bit_length(sum.high);
  return pack(negative ^ changes_sign, wide_shifted_down(sum, excess).low,
              product_exponent + (S64)(addend_leads_by + excess), size);
}
