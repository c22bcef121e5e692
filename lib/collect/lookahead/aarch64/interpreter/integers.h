#pragma once

// Sums, logic, shifts and selections in general registers.

#include "collect/lookahead/aarch64/interpreter/flags.h"

enum Shift { kShiftLeft, kShiftRight, kShiftRightSigned, kRotateRight };

INLINE U64 shifted_bits(U64 bits, U64 shift, U64 count, U64 size) {
  if (shift == kShiftLeft) return bits << (count & 63);
  if (shift == kShiftRight) return (bits & mask_of(size)) >> (count & 63);
  if (shift == kShiftRightSigned) return (U64)((S64)sign_extended(bits, size) >> (count & 63));
  return rotated_left(bits & mask_of(size), -count, size * 8);
}

INLINE struct Value shifted(struct Value value, U64 shift, U64 count, U64 size) {
  return (struct Value){shifted_bits(value.bits, shift, count, size), shifted_bits(value.unknown, shift, count, size)};
}

INLINE struct Value inverted_if(struct Value value, U64 inverts) {
  return (struct Value){value.bits ^ -inverts, value.unknown};
}

/// Where one side is known to decide a bit, the other need not be known.
INLINE struct Value and_of(struct Value a, struct Value b) {
  return (struct Value){a.bits & b.bits, (a.unknown | b.unknown) & (a.bits | a.unknown) & (b.bits | b.unknown)};
}
INLINE struct Value or_of(struct Value a, struct Value b) {
  return inverted_if(and_of(inverted_if(a, 1), inverted_if(b, 1)), 1);
}
INLINE struct Value xor_of(struct Value a, struct Value b) {
  return (struct Value){a.bits ^ b.bits, a.unknown | b.unknown};
}

/// In some forms Rd 31 is the stack pointer, unless they set the flags.
INLINE U64 place_of_result(U64 word, U64 sets_flags) {
  return choose(-sets_flags, target_place(rd_of(word)), place_of_register(rd_of(word)));
}

INLINE U64 add_or_subtract(struct Machine* m, U64 word, struct Value left, struct Value right, U64 place) {
  const U64 subtracts = bit_of(word, 30);
  const struct Value addend = inverted_if(right, subtracts);
  if (bit_of(word, 29)) set_flags_of_sum(m, left, addend, known(subtracts), size_of(word));
  return give(m, place, masked(plus(sum_of(left, addend), subtracts), mask_of(size_of(word))), kSimpleLatency);
}

/// and, orr, eor and ands.
INLINE U64 apply_logic(struct Machine* m, U64 word, struct Value right, U64 place) {
  const struct Value left = take_register(m, rn_of(word));
  const U64 operation = bits_of(word, 30, 29);
  struct Value result = and_of(left, right);
  if (operation == 1) result = or_of(left, right);
  if (operation == 2) result = xor_of(left, right);
  if (operation == 3) set_flags_of_logic(m, result, size_of(word));
  return give(m, place, masked(result, mask_of(size_of(word))), kSimpleLatency);
}

NOINLINE U64 add_constant(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 constant = bits_of(word, 21, 10) << bit_of(word, 22) * 12;
  return add_or_subtract(m, word, take(m, place_of_register(rn_of(word))), known(constant),
                         place_of_result(word, bit_of(word, 29)));
}

/// The constant is a rotated run of ones, repeated.
NOINLINE U64 apply_constant_mask(struct Machine* m, U64 word) {
  NOT_NULL(m);
  U64 sizes = bit_of(word, 22) << 6 | bits_of(~word, 15, 10);
  sizes |= sizes >> 1;
  sizes |= sizes >> 2;
  const U64 last = (sizes | sizes >> 4) >> 1;  // the top bit of the part that is repeated
  const U64 ones = bits_of(word, 15, 10) & last;
  if (ones == last) return kEndUnsupported;
  const U64 repeated = ~0ULL / (~0ULL >> (63 - last)) * (~0ULL >> (63 - ones));
  return apply_logic(m, word, known(rotated_left(repeated, -bits_of(word, 21, 16), 64)),
                     place_of_result(word, bit_of(word, 30) & bit_of(word, 29)));
}

/// movn, movz and movk.
INLINE U64 move_constant(struct Machine* m, U64 word) {
  const U64 shift = bits_of(word, 22, 21) * 16;
  const struct Value constant = known(bits_of(word, 20, 5) << shift);
  if (!bit_of(word, 29)) return give_result(m, word, inverted_if(constant, bit_of(~word, 30)));
  return give_result(m, word, chosen(0xffffULL << shift, constant, take_register(m, rd_of(word))));
}

/// sbfm, bfm and ubfm: bits up to `last` are rotated into place.
INLINE U64 move_bit_field(struct Machine* m, U64 word) {
  const U64 width = size_of(word) * 8;
  const U64 rotation = bits_of(word, 21, 16);
  const U64 last = bits_of(word, 15, 10);
  const U64 is_extracted = ((rotation - last - 1) >> 63);
  const U64 right = rotation & -is_extracted;
  const U64 left = (width - rotation) & (is_extracted - 1);
  const U64 field = ~0ULL >> (63 - last) >> right;
  struct Value value = shifted_left(take_register(m, rn_of(word)), 63 - last);
  value = shifted(value, kShiftRightSigned, 63 - last + right, 8);
  value = shifted_left(value, left);
  if (bits_of(word, 30, 29) != 0) {
    const struct Value rest = bit_of(word, 29) ? take_register(m, rd_of(word)) : known(0);
    value = chosen(field << (left & 63), value, rest);
  }
  return give_result(m, word, value);
}

INLINE U64 extract(struct Machine* m, U64 word) {
  const U64 size = size_of(word);
  const U64 count = bits_of(word, 15, 10);
  const struct Value high = shifted_left(shifted_left(take_register(m, rn_of(word)), 1), size * 8 - 1 - count);
  const struct Value low = shifted(take_register(m, rm_of(word)), kShiftRight, count, size);
  return give_result(m, word, (struct Value){high.bits | low.bits, high.unknown | low.unknown});
}

NOINLINE U64 compute_with_constant(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 group = bits_of(word, 25, 23);
  if (group == 5) return move_constant(m, word);
  if (group == 6) return move_bit_field(m, word);
  if (group <= 1) {  // adr, adrp
    const U64 shift = bit_of(word, 31) * 12;
    const U64 distance = signed_bits_of(word, 23, 5) << 2 | bits_of(word, 30, 29);
    return give(m, target_place(rd_of(word)), known(((m->trace.last >> shift) + distance) << shift), kSimpleLatency);
  }
  return group == 7 && bits_of(word, 30, 29) == 0 ? extract(m, word) : kEndUnsupported;
}

INLINE struct Value take_shifted(struct Machine* m, U64 word) {
  return shifted(take_register(m, rm_of(word)), bits_of(word, 23, 22), bits_of(word, 15, 10), size_of(word));
}

/// Rm, of which the option field says how many bytes count, and whether with their sign.
INLINE struct Value take_extended(struct Machine* m, U64 word) {
  return extended(take_register(m, rm_of(word)), 1ULL << bits_of(word, 14, 13), bit_of(word, 15));
}

NOINLINE U64 apply_register_mask(struct Machine* m, U64 word) {
  NOT_NULL(m);
  return apply_logic(m, word, inverted_if(take_shifted(m, word), bit_of(word, 21)), target_place(rd_of(word)));
}

NOINLINE U64 add_register(struct Machine* m, U64 word) {
  NOT_NULL(m);
  if (!bit_of(word, 21)) {
    const struct Value right = take_shifted(m, word);
    return add_or_subtract(m, word, take_register(m, rn_of(word)), right, target_place(rd_of(word)));
  }
  if (bits_of(word, 23, 22) != 0) return kEndUnsupported;
  const struct Value right = shifted_left(take_extended(m, word), bits_of(word, 12, 10));
  return add_or_subtract(m, word, take(m, place_of_register(rn_of(word))), right,
                         place_of_result(word, bit_of(word, 29)));
}

INLINE U64 add_with_carry(struct Machine* m, U64 word) {
  if (bits_of(word, 15, 10) != 0) return kEndUnsupported;
  const struct Value carry = {m->flags / kCarry & 1, m->unknown_flags / kCarry & 1};
  const struct Value left = take_register(m, rn_of(word));
  const struct Value right = inverted_if(take_register(m, rm_of(word)), bit_of(word, 30));
  if (bit_of(word, 29)) set_flags_of_sum(m, left, right, carry, size_of(word));
  return give_result(m, word, sum_of(sum_of(left, right), carry));
}

INLINE U64 compare_if(struct Machine* m, U64 word) {
  const struct Value held = condition_of(m, bits_of(word, 15, 12));
  const struct Value right = bit_of(word, 11) ? known(rm_of(word)) : take_register(m, rm_of(word));
  set_flags_of_sum(m, take_register(m, rn_of(word)), inverted_if(right, bit_of(word, 30)), known(bit_of(word, 30)),
                   size_of(word));
  return keep_flags_if(m, word, held);
}

INLINE struct Value selected(struct Value holds, struct Value if_so, struct Value otherwise) {
  const struct Value value = chosen(-holds.bits, if_so, otherwise);
  return (struct Value){value.bits, value.unknown | -holds.unknown};
}

/// csel, csinc, csinv and csneg.
INLINE U64 select_register(struct Machine* m, U64 word) {
  struct Value otherwise = inverted_if(take_register(m, rm_of(word)), bit_of(word, 30));
  if (bit_of(word, 10)) otherwise = plus(otherwise, 1);
  return give_result(m, word,
                     selected(condition_of(m, bits_of(word, 15, 12)), take_register(m, rn_of(word)), otherwise));
}

/// Those that read the flags.
NOINLINE U64 compute_with_flags(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 group = bits_of(word, 23, 21);
  if (group == 4) return select_register(m, word);
  if (group == 2) return compare_if(m, word);
  return group == 0 ? add_with_carry(m, word) : kEndUnsupported;
}
