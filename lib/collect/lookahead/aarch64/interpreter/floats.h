#pragma once

// Scalar floating point, in single and double precision. Half precision gives unknown results.

#include "collect/lookahead/aarch64/interpreter/integers.h"
#include "collect/lookahead/interpreter/float_fused.h"

INLINE U64 float_size_of(U64 word) { return 4ULL << bit_of(word, 22); }
INLINE U64 is_half(U64 word) { return bit_of(word, 23); }
INLINE U64 sign_bit(U64 size) { return mask_of(size) / 2 + 1; }

INLINE struct Value take_float(struct Machine* m, U64 number, U64 size) {
  return masked(take(m, place_of_vector(number)), mask_of(size));
}

/// The bits of a number that is known, and zero or normal; otherwise NO_RESULT.
NOINLINE U64 take_number(struct Machine* m, U64 number, U64 size) {
  NOT_NULL(m);
  const struct Value value = take_float(m, number, size);
  return value.bits | all_if(value.unknown | (is_zero_or_normal(value.bits, size) ^ 1));
}

INLINE U64 give_scalar(struct Machine* m, U64 word, struct Value value, U64 size) {
  return give_vector(m, rd_of(word), masked(value, mask_of(size)), known(0), kFloatLatency);
}

NOINLINE U64 give_float(struct Machine* m, U64 word, U64 bits, U64 size) {
  NOT_NULL(m);
  return give_scalar(m, word, (struct Value){bits, -is_zero(bits ^ NO_RESULT)}, size);
}

/// The rmode field has the two directions the other way round.
INLINE U64 rounding_of(U64 mode) { return (mode & 1) << 1 | mode >> 1; }

NOINLINE U64 float_of_integer(U64 integer, U64 is_signed, S64 exponent, U64 size) {
  const U64 negative = is_signed & integer >> 63;
  return pack(negative, negated_if(integer, negative), exponent, size);
}

/// A value that is out of range gives the nearest that is not.
INLINE U64 integer_of(struct Unpacked number, U64 rounding, U64 is_signed, U64 integer_size) {
  if (number.significand == 0) return 0;
  U64 magnitude = number.exponent > 0 ? ~0ULL : number.significand >> (-number.exponent & 1);
  if (number.exponent < -1) magnitude = rounded_magnitude(number, rounding);
  const U64 limit =
      is_signed ? mask_of(integer_size) / 2 + number.negative : mask_of(integer_size) & (number.negative - 1);
  return negated_if(magnitude < limit ? magnitude : limit, number.negative) & mask_of(integer_size);
}

/// Writes the integer to `place`. `how` is a Rounding, plus 8 if it is signed, plus 16 times its size. `scale` is the
/// number of its bits that are a fraction.
NOINLINE U64 convert_to_integer(struct Machine* m, U64 word, U64 place, U64 how, U64 scale) {
  NOT_NULL(m);
  const U64 bits = take_number(m, rn_of(word), float_size_of(word));
  struct Unpacked number = unpack(bits, float_size_of(word));
  number.exponent += (S64)scale;
  const struct Value result = {integer_of(number, how & 7, bit_of(how, 3), how >> 4),
                               mask_of(how >> 4) & -is_zero(bits ^ NO_RESULT)};
  return give(m, place, result, kFloatLatency);
}

/// fmov, between a general register and a vector register or its upper half.
INLINE U64 move_float_bits(struct Machine* m, U64 word) {
  const U64 size = bits_of(word, 23, 22) == 3 ? 2 : size_of(word);
  const U64 offset = bit_of(word, 19) * 8;
  if (!bit_of(word, 16))
    return give_result(m, word, masked(take(m, place_of_vector(rn_of(word)) + offset), mask_of(size)));
  const struct Value from = take_register(m, rn_of(word));
  return offset == 0 ? give_scalar(m, word, from, size)
                     : give_vector(m, rd_of(word), take(m, place_of_vector(rd_of(word))), from, kFloatLatency);
}

NOINLINE U64 convert(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 operation = bits_of(word, 18, 17);  // to an integer, from one, to one with ties away, and a copy
  const U64 is_signed = bit_of(~word, 16);
  const U64 scale = bit_of(word, 21) ? 0 : 64 - bits_of(word, 15, 10);
  if (bit_of(word, 20) && operation != 0) {  // fjcvtzs, or newer
    if (!matches(word, 0xfffffc00, 0x1e7e0000)) return kEndUnsupported;
    m->unknown_flags = kAllFlags;
    return give_result(m, word, nothing_known());
  }
  if (operation == 3) return move_float_bits(m, word);
  if (operation == 1) {
    const struct Value from = extended(take_register(m, rn_of(word)), size_of(word), is_signed);
    if (from.unknown || is_half(word)) return forget_vector(m, rd_of(word));
    return give_float(m, word, float_of_integer(from.bits, is_signed, -(S64)scale, float_size_of(word)),
                      float_size_of(word));
  }
  if (is_half(word)) return give_result(m, word, nothing_known());
  const U64 rounding = operation == 2 ? kTiesAway : rounding_of(bits_of(word, 20, 19));
  return convert_to_integer(m, word, target_place(rd_of(word)), rounding | is_signed << 3 | size_of(word) << 4, scale);
}

/// fcmp, fcmpe and, with `right` as Rm, fccmp.
NOINLINE U64 compare_floats(struct Machine* m, U64 word, U64 is_with_zero) {
  NOT_NULL(m);
  const U64 size = float_size_of(word);
  const struct Value left = take_float(m, rn_of(word), size);
  const struct Value right = masked(take_float(m, rm_of(word), size), is_with_zero - 1);
  const U64 order =
      left.unknown | right.unknown | is_half(word) ? kOrderUnknown : order_of(left.bits, right.bits, size);
  m->flags = 0x3268U >> (order & 3) * 4 & kAllFlags;  // a digit for each Order
  m->unknown_flags = all_if(order & kOrderUnknown) & kAllFlags;
  return kGoingOn;
}

NOINLINE U64 compute_from_one_float(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 size = float_size_of(word);
  const U64 operation = bits_of(word, 20, 15);
  if (operation <= 2) {  // fmov, fabs, fneg
    const struct Value from = masked(take_float(m, rn_of(word), size), ~(sign_bit(size) & -(operation & 1)));
    return give_scalar(m, word, xor_of(from, known(sign_bit(size) & -(operation >> 1))), size);
  }
  const U64 bits = take_number(m, rn_of(word), size);
  if (bits == NO_RESULT || operation == 6 || operation == 7 || operation > 15) return forget_vector(m, rd_of(word));
  if (operation == 3) {
    m->cpu.ready += kDivideLatency;
    return give_float(m, word, float_root(bits, size), size);
  }
  if (operation < 8) {  // fcvt
    const struct Unpacked number = unpack(bits, size);
    const U64 new_size = 4ULL << (operation & 1);
    return give_float(m, word, pack(number.negative, number.significand, number.exponent, new_size), new_size);
  }
  const U64 rounding = operation == 12 ? kTiesAway : rounding_of(operation & 3) & (bit_of(operation, 2) - 1);
  return give_float(m, word, float_rounded(bits, size, rounding), size);
}

NOINLINE U64 float_sum(U64 left, U64 right, U64 size) { return nearest_float(unrounded_sum(left, right, size), size); }

/// fmul, fdiv, fadd, fsub, fmax, fmin, fmaxnm, fminnm and fnmul.
NOINLINE U64 compute_from_two_floats(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 size = float_size_of(word);
  const U64 operation = bits_of(word, 15, 12);
  const U64 a = take_number(m, rn_of(word), size);
  const U64 b = take_number(m, rm_of(word), size);
  U64 result = NO_RESULT;
  if (a == NO_RESULT || b == NO_RESULT) return give_float(m, word, result, size);
  if (operation % 8 == 0) {
    result = nearest_float(unrounded_product(a ^ (sign_bit(size) & -(operation / 8)), b, size), size);
  } else if (operation == 1) {
    m->cpu.ready += kDivideLatency;
    result = float_quotient(a, b, size);
  } else if (operation <= 3) {
    result = float_sum(a, b ^ (sign_bit(size) & -(operation & 1)), size);
  } else {
    const U64 order = order_of(a, b, size);
    result = order == (operation & 1 ? kOrderLess : kOrderGreater) ? a : b;
    if (order == kOrderEqual) result = operation & 1 ? a | b : a & b;  // they may be zeros of either sign
  }
  return give_float(m, word, result, size);
}

/// fmadd, fmsub, fnmadd and fnmsub.
NOINLINE U64 compute_from_three_floats(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 size = float_size_of(word);
  const U64 a = take_number(m, rn_of(word), size);
  const U64 b = take_number(m, rm_of(word), size);
  const U64 c = take_number(m, ra_of(word), size);
  if (a == NO_RESULT || b == NO_RESULT || c == NO_RESULT || is_half(word)) return forget_vector(m, rd_of(word));
  const U64 product_sign = sign_bit(size) & -(bit_of(word, 21) ^ bit_of(word, 15));
  return give_float(m, word, float_fused(a ^ product_sign, b, c ^ (sign_bit(size) & -bit_of(word, 21)), size), size);
}

/// The number that eight bits of an instruction stand for: a sign, three bits of exponent and four of fraction.
INLINE U64 float_constant(U64 code, U64 size) {
  const U64 exponent = exponent_bias(size) + 1 + signed_bits_of(code, 6, 4);
  return (sign_bit(size) & -bit_of(code, 7)) | (exponent << 4 | bits_of(code, 3, 0))
                                                   << ((fraction_bits(size) - 4) & 63);
}

NOINLINE U64 execute_float(struct Machine* m, U64 word) {
  NOT_NULL(m);
  if (bit_of(word, 24)) return compute_from_three_floats(m, word);
  if (!bit_of(word, 21) || bits_of(word, 15, 10) == 0) return convert(m, word);
  const U64 form = bits_of(word, 11, 10);
  if (bits_of(word, 13, 10) == 8) return compare_floats(m, word, bit_of(word, 3));
  if (form == 1) {
    const struct Value held = condition_of(m, bits_of(word, 15, 12));
    compare_floats(m, word, 0);
    return keep_flags_if(m, word, held);
  }
  if (is_half(word)) return forget_vector(m, rd_of(word));
  if (form == 2) return compute_from_two_floats(m, word);
  const U64 size = float_size_of(word);
  if (form == 3) {
    const struct Value holds = condition_of(m, bits_of(word, 15, 12));
    return give_scalar(m, word, selected(holds, take_float(m, rn_of(word), size), take_float(m, rm_of(word), size)),
                       size);
  }
  return bit_of(word, 12) ? give_float(m, word, float_constant(bits_of(word, 20, 13), size), size)
                          : compute_from_one_float(m, word);
}

/// The scalar forms that are encoded with NEON's. Returns kEndUnsupported for any other.
NOINLINE U64 execute_neon_float(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 size = float_size_of(word);
  const U64 is_signed = bit_of(~word, 29);
  if (matches(word, 0xdfbffc00, 0x5e21d800)) {  // scvtf, ucvtf
    const struct Value from = extended(take(m, place_of_vector(rn_of(word))), size, is_signed);
    return give_float(m, word, from.unknown ? NO_RESULT : float_of_integer(from.bits, is_signed, 0, size), size);
  }
  if (matches(word, 0xdfbffc00, 0x5ea1b800)) {  // fcvtzs, fcvtzu
    convert_to_integer(m, word, kPlaceResult, kTowardsZero | is_signed << 3 | size << 4, 0);
    return give_scalar(m, word, value_at(m, kPlaceResult), size);
  }
  if (!matches(word, 0xffa0fc00, 0x7ea0d400)) return kEndUnsupported;
  const U64 a = take_number(m, rn_of(word), size);  // fabd
  const U64 b = take_number(m, rm_of(word), size);
  const U64 difference = a == NO_RESULT || b == NO_RESULT ? NO_RESULT : float_sum(a, b ^ sign_bit(size), size);
  return give_float(m, word, difference == NO_RESULT ? NO_RESULT : magnitude_of(difference, size), size);
}
