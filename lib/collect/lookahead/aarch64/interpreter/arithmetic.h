#pragma once

// Products, quotients, and counting and reversing bits.

#include "collect/lookahead/aarch64/interpreter/integers.h"
#include "collect/lookahead/aarch64/interpreter/signatures.h"

NOINLINE U64 multiply(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 is_signed = bit_of(~word, 23);
  const U64 form = bits_of(word, 22, 21);  // the low half, of 32-bit factors, or the high half
  if (form == 3) return kEndUnsupported;
  const U64 factor_size = form == 1 ? 4 : size_of(word);
  const struct Value a = extended(take_register(m, rn_of(word)), factor_size, is_signed);
  const struct Value b = extended(take_register(m, rm_of(word)), factor_size, is_signed);
  const U64 unknown = all_if(a.unknown | b.unknown);
  m->cpu.ready += kMultiplyLatency - kSimpleLatency;
  if (form == 2) return give_result(m, word, (struct Value){high_product(a.bits, b.bits, 8, is_signed), unknown});
  const struct Value product = {negated_if(a.bits * b.bits, bit_of(word, 15)), unknown};
  return give_result(m, word, sum_of(take_register(m, ra_of(word)), product));
}

/// Dividing by zero gives zero.
INLINE U64 divide(struct Machine* m, U64 word) {
  const U64 is_signed = bit_of(word, 10);
  const struct Value a = extended(take_register(m, rn_of(word)), size_of(word), is_signed);
  const struct Value b = extended(take_register(m, rm_of(word)), size_of(word), is_signed);
  const U64 a_is_negative = is_signed & a.bits >> 63;
  const U64 b_is_negative = is_signed & b.bits >> 63;
  const U64 quotient = b.bits == 0 ? 0 : negated_if(a.bits, a_is_negative) / negated_if(b.bits, b_is_negative);
  ++m->trace.slow_operations;
  m->cpu.ready += kDivideLatency - kSimpleLatency;
  return give_result(
      m, word, (struct Value){negated_if(quotient, a_is_negative ^ b_is_negative), all_if(a.unknown | b.unknown)});
}

INLINE U64 swapped_groups(U64 bits, U64 mask, U64 distance) {
  return (bits & mask) << distance | (bits >> distance & mask);
}

INLINE U64 reversed_in_bytes(U64 bits) {
  bits = swapped_groups(bits, 0x5555555555555555, 1);
  bits = swapped_groups(bits, 0x3333333333333333, 2);
  return swapped_groups(bits, 0x0f0f0f0f0f0f0f0f, 4);
}

/// rbit, and then rev in units of 2, 4 and 8 bytes.
NOINLINE U64 reversed(U64 bits, U64 operation, U64 size) {
  if (operation == 0) return __builtin_bswap64(reversed_in_bytes(bits)) >> spare_bits(size);
  if (operation == 1) return swapped_groups(bits, 0x00ff00ff00ff00ff, 8);
  return operation == 2 ? rotated_left(__builtin_bswap64(bits), 32, 64) : __builtin_bswap64(bits);
}

/// Unknown bits below the highest known one do not matter.
INLINE struct Value leading_zeros_of(struct Value value, U64 size) {
  const U64 length = bit_length(value.bits & ~value.unknown);
  return (struct Value){size * 8 - length,
                        all_if(value.unknown >> 1 >> ((length - 1) & 63) | (value.unknown & -is_zero(length)))};
}

INLINE U64 compute_from_one(struct Machine* m, U64 word) {
  const U64 operation = bits_of(word, 15, 10);
  if (rm_of(word) == 1 && operation <= 17)
    return sign_or_authenticate(m, rd_of(word), operation < 16 && !(operation & 4));
  if (rm_of(word) != 0) return kEndUnsupported;
  const U64 size = size_of(word);
  const struct Value from = masked(take_register(m, rn_of(word)), mask_of(size));
  if (operation <= 3)
    return give_result(m, word,
                       (struct Value){reversed(from.bits, operation, size), reversed(from.unknown, operation, size)});
  if (operation == 4) return give_result(m, word, leading_zeros_of(from, size));
  if (operation != 5) return give_result(m, word, nothing_known());
  const U64 differences = (from.bits ^ from.bits >> 1) & mask_of(size) / 2;  // cls
  return give_result(m, word, (struct Value){size * 8 - 1 - bit_length(differences), all_if(from.unknown)});
}

/// The instructions with one or two sources, and no constant.
NOINLINE U64 compute_plainly(struct Machine* m, U64 word) {
  NOT_NULL(m);
  if (bit_of(word, 29)) return kEndUnsupported;
  if (bit_of(word, 30)) return compute_from_one(m, word);
  const U64 operation = bits_of(word, 15, 10);
  if (operation >> 1 == 1) return divide(m, word);
  if (operation < 8) return kEndUnsupported;  // memory tags
  const struct Value from = take_register(m, rn_of(word));
  const struct Value count = masked(take_register(m, rm_of(word)), size_of(word) * 8 - 1);
  // The others are checksums, `pacga`, and minima and maxima.
  if (operation >= 12 || count.unknown != 0) return give_result(m, word, nothing_known());
  return give_result(m, word, shifted(from, operation & 3, count.bits, size_of(word)));
}
