#pragma once

// IEEE 754 arithmetic on the bits of floats and doubles, since BPF has none. A thread's rounding mode cannot be read,
// so results are rounded to nearest, as the ABI has it. Other modes decide what becomes of subnormal numbers, so those
// give no result, and nor do infinities and NaNs.

#include "collect/lookahead/portable.h"

/// The number significand * 2^exponent.
struct Unpacked {
  U64 negative;
  U64 significand;
  S64 exponent;
};

enum Order { kOrderLess, kOrderEqual, kOrderGreater, kOrderNone, kOrderUnknown };

/// The first five are in the order in which x86-64 encodes them.
enum Rounding { kToNearest, kDownwards, kUpwards, kTowardsZero, kCurrentRoundingMode, kTiesAway };

/// No result has these bits, which are a NaN.
#define NO_RESULT (~0ULL)

INLINE U64 fraction_bits(U64 size) { return (23 + size / 8 * 29) & 63; }
INLINE U64 exponent_bias(U64 size) { return 127 + size / 8 * 896; }
INLINE U64 magnitude_of(U64 bits, U64 size) { return bits & mask_of(size) / 2; }
INLINE U64 infinity_of(U64 size) { return (2 * exponent_bias(size) + 1) << fraction_bits(size); }
INLINE U64 sign_of(U64 bits, U64 size) { return bits << spare_bits(size) >> 63; }

INLINE int is_subnormal(U64 bits, U64 size) { return magnitude_of(bits, size) - 1 < (1ULL << fraction_bits(size)) - 1; }

INLINE U64 is_zero_or_normal(U64 bits, U64 size) {
  const U64 magnitude = magnitude_of(bits, size);
  const U64 is_tiny = is_zero(magnitude >> fraction_bits(size)) & is_nonzero(magnitude);
  return (magnitude - infinity_of(size)) >> 63 & ~is_tiny;
}

/// For zero or a normal number. Unless it is zero, the significand's top bit is set.
INLINE struct Unpacked unpack(U64 bits, U64 size) {
  const U64 magnitude = magnitude_of(bits, size);
  return (struct Unpacked){sign_of(bits, size), magnitude << (63 - fraction_bits(size)) | is_nonzero(magnitude) << 63,
                           (S64)((magnitude >> fraction_bits(size)) - exponent_bias(size) - 63)};
}

/// The nearest float. If bits were lost below the significand, its lowest bit must be set.
INLINE U64 nearest_float(struct Unpacked number, U64 size) {
  const U64 sign = number.negative << 63 >> spare_bits(size);
  if (number.significand == 0) return sign;
  const U64 length = bit_length(number.significand);
  const U64 fraction = number.significand << ((64 - length) & 63) << 1;
  const U64 biased = (U64)number.exponent + length - 1 + exponent_bias(size);
  if (biased - 1 >= 2 * exponent_bias(size)) return NO_RESULT;
  const U64 truncated = biased << fraction_bits(size) | fraction >> ((64 - fraction_bits(size)) & 63);
  const U64 lost = fraction << fraction_bits(size);
  return sign | (truncated + (lost >> 63 & (is_nonzero(lost << 1) | truncated)));
}

/// `nearest_float` out of line, for the less common operations.
NOINLINE U64 pack(U64 negative, U64 significand, S64 exponent, U64 size) {
  return nearest_float((struct Unpacked){negative, significand, exponent}, size);
}

/// Shifts right, and sets the lowest (sticky) bit if any set bit was lost.
INLINE U64 shifted_down(U64 value, U64 distance) {
  if (distance > 63) return is_nonzero(value);
  return value >> distance | is_nonzero(value << 1 << (63 - distance));
}

INLINE struct Unpacked unrounded_sum(U64 left, U64 right, U64 size) {
  const U64 left_is_greater = -((magnitude_of(right, size) - magnitude_of(left, size)) >> 63);
  const struct Unpacked big = unpack(choose(left_is_greater, left, right), size);
  const struct Unpacked small = unpack(choose(left_is_greater, right, left), size);
  const U64 addend = shifted_down(small.significand, (U64)(big.exponent - small.exponent) + 1);
  const U64 sum = (big.significand >> 1) + negated_if(addend, big.negative ^ small.negative);
  // A sum of zero is negative only if both terms are.
  return (struct Unpacked){big.negative & (is_nonzero(sum) | small.negative), sum, big.exponent + 1};
}

INLINE struct Unpacked unrounded_product(U64 left, U64 right, U64 size) {
  const struct Unpacked a = unpack(left, size);
  const struct Unpacked b = unpack(right, size);
  const U64 lost = is_nonzero(a.significand * b.significand);
  return (struct Unpacked){a.negative ^ b.negative, high_word_of_product(a.significand, b.significand) | lost,
                           a.exponent + b.exponent + 64};
}

/// By long division, with digits as wide as a remainder leaves room for.
NOINLINE U64 float_quotient(U64 left, U64 right, U64 size) {
  enum { kDigitBits = 11, kDigits = 5 };
  const struct Unpacked a = unpack(left, size);
  const struct Unpacked b = unpack(right, size);
  const U64 divisor = b.significand >> kDigitBits;
  if (divisor == 0) return NO_RESULT;
  U64 remainder = a.significand >> kDigitBits;
  U64 quotient = 0;
  LOOP(U64 digit = 0; digit < kDigits; ++digit) {
    const U64 dividend = remainder << kDigitBits;
    U64 next = dividend / divisor;
    OPAQUE(next);  // otherwise the remainder would take a second division
    quotient = (quotient << kDigitBits) + next;
    remainder = dividend - next * divisor;
  }
  return pack(a.negative ^ b.negative, quotient << 1 | is_nonzero(remainder),
              a.exponent - b.exponent - (S64)kDigits * kDigitBits - 1, size);
}

/// Computes the square root digit by digit, with one digit more than the format has.
NOINLINE U64 float_root(U64 bits, U64 size) {
  const struct Unpacked number = unpack(bits, size);
  if (number.significand == 0) return bits;
  if (number.negative) return NO_RESULT;
  const U64 is_odd = (U64)number.exponent & 1;
  const U64 digits = fraction_bits(size) + 2;
  U64 rest = number.significand >> is_odd;
  U64 remainder = 0;
  U64 root = 0;
  LOOP(U64 digit = 0; digit < 54 && digit < digits; ++digit) {
    const U64 trial = root << 2 | 1;
    remainder = remainder << 2 | rest >> 62;
    rest <<= 2;
    U64 too_much = (remainder - trial) >> 63;
    OPAQUE(too_much);
    remainder -= trial & (too_much - 1);
    root = root << 1 | (too_much ^ 1);
  }
  return pack(0, root << 1 | is_nonzero(remainder), ((number.exponent + 1) >> 1) + 31 - (S64)digits, size);
}

/// Of the whole number that it rounds to. Its exponent must be below -1.
INLINE U64 rounded_magnitude(struct Unpacked number, U64 rounding) {
  const U64 quarters = shifted_down(number.significand, (U64)(-2 - number.exponent));
  U64 grows = quarters >> 1 & (quarters | quarters >> 2 | is_zero(rounding ^ kTiesAway)) & 1;
  if (rounding != kToNearest && rounding != kTiesAway)
    grows = is_nonzero(quarters & 3) & is_zero(rounding + number.negative - kUpwards);
  return (quarters >> 2) + grows;
}

/// Rounds to a whole number, in the same format.
NOINLINE U64 float_rounded(U64 bits, U64 size, U64 rounding) {
  const struct Unpacked number = unpack(bits, size);
  return number.exponent > -2 ? bits : pack(number.negative, rounded_magnitude(number, rounding), 0, size);
}

/// Compares two floats. The order of a subnormal number is unknown, since the thread may treat it as zero.
NOINLINE U64 order_of(U64 left, U64 right, U64 size) {
  const U64 a = magnitude_of(left, size);
  const U64 b = magnitude_of(right, size);
  if (a > infinity_of(size) || b > infinity_of(size)) return kOrderNone;
  if (is_subnormal(left, size) || is_subnormal(right, size)) return kOrderUnknown;
  const S64 signed_a = sign_of(left, size) ? -(S64)a : (S64)a;
  const S64 signed_b = sign_of(right, size) ? -(S64)b : (S64)b;
  if (signed_a == signed_b) return kOrderEqual;
  return signed_a < signed_b ? kOrderLess : kOrderGreater;
}
