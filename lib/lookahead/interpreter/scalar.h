#pragma once

// Scalar floating point. The rounding mode cannot be read, so a result is known only where no mode could change it:
// when it is exact, and neither it nor an operand is subnormal. Counters and indices kept as doubles are like that.

#include "flags.h"

/// A finite number: significand * 2^exponent, with an odd significand unless it is zero.
struct Exact {
  U64 negative;
  U64 significand;
  S64 exponent;
};

enum Order { kOrderLess, kOrderEqual, kOrderGreater, kOrderNone, kOrderUnknown };

/// No result has these bits, which are a NaN.
#define NOT_EXACT (~0ULL)

INLINE U64 fraction_bits(U64 size) { return 23 + size / 8 * 29; }
INLINE U64 exponent_bias(U64 size) { return 127 + size / 8 * 896; }
INLINE U64 magnitude_of(U64 bits, U64 size) { return bits & mask_of(size) / 2; }
INLINE U64 infinity_of(U64 size) { return (2 * exponent_bias(size) + 1) << (fraction_bits(size) & 63); }
INLINE U64 sign_of(U64 bits, U64 size) { return bits << spare_bits(size) >> 63; }

INLINE int is_subnormal(U64 bits, U64 size) {
  return magnitude_of(bits, size) - 1 < (1ULL << (fraction_bits(size) & 63)) - 1;
}

/// Whether it is zero or a normal number.
SEPARATE U64 is_plain(U64 bits, U64 size) {
  return !is_subnormal(bits, size) && magnitude_of(bits, size) < infinity_of(size);
}

SEPARATE U64 zeros_below(U64 value) { return trailing_zeros(value) & 63; }
SEPARATE U64 length_of(U64 value) { return bit_length(value); }

INLINE struct Exact unpack(U64 bits, U64 size) {
  const U64 precision = fraction_bits(size) & 63;
  const U64 magnitude = magnitude_of(bits, size);
  const U64 significand = (magnitude & ((1ULL << precision) - 1)) | is_nonzero(magnitude) << precision;
  const U64 zeros = zeros_below(significand) & 63;
  return (struct Exact){sign_of(bits, size), significand >> zeros,
                        (S64)((magnitude >> precision) - exponent_bias(size) - precision + zeros)};
}

SEPARATE U64 pack(U64 negative, U64 significand, S64 exponent, U64 size) {
  const U64 sign = negative << 63 >> spare_bits(size);
  if (significand == 0) return sign;
  const U64 precision = fraction_bits(size) & 63;
  const U64 length = bit_length(significand);
  const U64 top_aligned = significand << ((64 - length) & 63);
  const U64 biased = (U64)exponent + length - 1 + exponent_bias(size);
  if (top_aligned << 1 << precision != 0 || biased - 1 >= 2 * exponent_bias(size)) return NOT_EXACT;
  return sign | biased << precision | top_aligned << 1 >> ((64 - precision) & 63);
}

SEPARATE U64 exact_sum(U64 left, U64 right, U64 size) {
  if (magnitude_of(left, size) == magnitude_of(right, size) && left != right)
    return NOT_EXACT;  // the mode gives its sign
  if (magnitude_of(left, size) == 0) return right;
  if (magnitude_of(right, size) == 0) return left;
  const int left_is_greater = magnitude_of(left, size) > magnitude_of(right, size);
  const struct Exact big = unpack(left_is_greater ? left : right, size);
  const struct Exact small = unpack(left_is_greater ? right : left, size);
  const S64 exponent = big.exponent < small.exponent ? big.exponent : small.exponent;
  if (length_of(big.significand) + (U64)(big.exponent - exponent) > 62) return NOT_EXACT;
  const U64 a = big.significand << ((big.exponent - exponent) & 63);
  const U64 b = small.significand << ((small.exponent - exponent) & 63);
  return pack(big.negative, big.negative == small.negative ? a + b : a - b, exponent, size);
}

SEPARATE U64 exact_product(U64 left, U64 right, U64 size, U64 divides) {
  const struct Exact a = unpack(left, size);
  const struct Exact b = unpack(right, size);
  if (divides) {
    if (b.significand == 0 || a.significand % b.significand != 0) return NOT_EXACT;
    return pack(a.negative ^ b.negative, a.significand / b.significand, a.exponent - b.exponent, size);
  }
  if (length_of(a.significand) + length_of(b.significand) > 64) return NOT_EXACT;
  return pack(a.negative ^ b.negative, a.significand * b.significand, a.exponent + b.exponent, size);
}

/// A subnormal number may or may not be taken for zero.
SEPARATE U64 order_of(U64 left, U64 right, U64 size) {
  const U64 a = magnitude_of(left, size);
  const U64 b = magnitude_of(right, size);
  if (a > infinity_of(size) || b > infinity_of(size)) return kOrderNone;
  if (is_subnormal(left, size) || is_subnormal(right, size)) return kOrderUnknown;
  const S64 signed_a = sign_of(left, size) ? -(S64)a : (S64)a;
  const S64 signed_b = sign_of(right, size) ? -(S64)b : (S64)b;
  if (signed_a == signed_b) return kOrderEqual;
  return signed_a < signed_b ? kOrderLess : kOrderGreater;
}

/// The scalar result of an operation that does not compare.
SEPARATE U64 exact_result(const struct Step* s, U64 left, U64 right) {
  NOT_NULL(s);
  const U64 size = s->action.lane_size;
  const U64 source_size = s->action.source_size;
  const U64 variant = s->action.variant;
  if (variant == kScalarFromInteger) {
    const U64 number = sign_extended(right, source_size);
    return pack(number >> 63, number >> 63 ? -number : number, 0, size);
  }
  if (!is_plain(right, source_size)) return NOT_EXACT;
  if (variant == kScalarResize) {
    const struct Exact number = unpack(right, source_size);
    return pack(number.negative, number.significand, number.exponent, size);
  }
  if (!is_plain(left, size)) return NOT_EXACT;
  if (variant >= kScalarMultiply) return exact_product(left, right, size, variant == kScalarDivide);
  return exact_sum(left, variant == kScalarSubtract ? right ^ (mask_of(size) / 2 + 1) : right, size);
}

/// Computes the low lane of kPlaceResult.
SEPARATE U64 compute_scalar(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 mask = mask_of(s->action.lane_size);
  const U64 variant = s->action.variant;
  const struct Value left = masked(left_of(m, s), variant >= kScalarFromInteger ? 0 : mask);
  const struct Value right = masked(right_of(m, s), mask_of(s->action.source_size));
  put_masked(m, kPlaceResult, mask, (struct Value){0, ~0ULL});
  if (left.unknown || right.unknown) return 0;
  U64 result = 0;
  if (variant < kScalarMinimum || variant > kScalarPredicate) {
    result = exact_result(s, left.bits, right.bits);
    if (result == NOT_EXACT) return 0;
  } else {
    const U64 order = order_of(left.bits, right.bits, s->action.lane_size);
    if (order == kOrderUnknown || (order == kOrderNone && variant != kScalarPredicate)) return 0;
    // A nibble for each of the first eight predicates, with a bit for each Order. The next eight differ on kOrderNone.
    const U64 orders = (0x7ced8312U >> (s->immediate & 7) * 4) ^ (s->immediate & s->action.detail & 8);
    const U64 keeps_left = variant == kScalarMinimum ? kOrderLess : kOrderGreater;
    result = order == keeps_left ? left.bits : right.bits;
    if (variant == kScalarPredicate) result = -(orders >> (order & 3) & 1);
  }
  put_masked(m, kPlaceResult, mask, (struct Value){result, 0});
  return 0;
}

SEPARATE U64 compare_scalars(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  const struct Value left = left_of(m, s);
  const struct Value right = right_of(m, s);
  const U64 size = s->action.lane_size;
  const U64 order =
      (left.unknown | right.unknown) & mask_of(size) ? kOrderUnknown : order_of(left.bits, right.bits, size);
  const U64 flags = is_zero(order ^ kOrderLess) * kCarry | is_zero(order ^ kOrderEqual) * kZero | kParityClear;
  put_flags(m, s, order == kOrderNone ? kCarry | kZero : flags, all_if(order & kOrderUnknown));
  return kGoingOn;
}

/// Truncates, which no mode affects. What does not fit gives the most negative integer.
SEPARATE U64 truncate_scalar(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 source_size = s->action.source_size;
  const struct Value from = masked(right_of(m, s), mask_of(source_size));
  const struct Exact number = unpack(from.bits, source_size);
  const S64 length = (S64)length_of(number.significand) + number.exponent;
  U64 result = 0;
  if (length >= s->action.size * 8) {
    result = mask_of(s->action.size) / 2 + 1;
  } else if (length > 0) {
    result = number.exponent >= 0 ? number.significand << (number.exponent & 63)
                                  : number.significand >> (-number.exponent & 63);
    if (number.negative) result = -result;
  }
  put_target(m, s, (struct Value){result, all_if(from.unknown)});
  return kGoingOn;
}
