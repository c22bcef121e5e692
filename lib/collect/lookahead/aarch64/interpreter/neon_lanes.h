#pragma once

// NEON's integer arithmetic. Operands are first laid out in kPlaceResult, so that one function computes all forms.

#include "collect/lookahead/aarch64/interpreter/arithmetic.h"
#include "collect/lookahead/interpreter/lanes.h"

enum {
  kPlaceLeft = kPlaceResult,
  kPlaceRight = kPlaceResult + kVectorBytes,
};

/// The opcodes of the instructions with three registers of one type. kOtherForm is their U bit.
enum LaneOperation {
  kLanesLogic = 0x03,
  kLanesGreater = 0x06,  // the other form of these four is unsigned
  kLanesAtLeast = 0x07,
  kLanesMaximum = 0x0c,
  kLanesMinimum = 0x0d,
  kLanesAdd = 0x10,   // or subtract
  kLanesTest = 0x11,  // or compare for equality
  kPairsMaximum = 0x14,
  kPairsMinimum = 0x15,
  kPairsAdd = 0x17,
  kOtherForm = 0x20,
};

INLINE U64 lane_size_of(U64 word) { return 1ULL << bits_of(word, 23, 22); }
INLINE U64 is_scalar(U64 word) { return bit_of(word, 28); }
/// All ones if the instruction uses the upper halves of its registers.
INLINE U64 upper_mask_of(U64 word) { return -(bit_of(word, 30) & ~is_scalar(word)); }

/// Writes the left operand's place to Vd.
NOINLINE U64 give_lanes(struct Machine* m, U64 word) {
  NOT_NULL(m);
  return give_vector(m, rd_of(word), value_at(m, kPlaceLeft), masked(value_at(m, kPlaceLeft + 8), upper_mask_of(word)),
                     kVectorLatency);
}

NOINLINE U64 lay_out(struct Machine* m, U64 to, U64 from) {
  NOT_NULL(m);
  put_word(m, to, take(m, from));
  put_word(m, to + 8, value_at(m, from + 8));
  return 0;
}

INLINE U64 combined_lanes(U64 operation, U64 a, U64 b, U64 size, U64 tops) {
  const U64 is_other = bit_of(operation, 5);
  const U64 bias = tops & (is_other - 1);
  switch (operation % kOtherForm) {
    case kLanesAdd:
      return is_other ? lane_differences(a, b, tops) : lane_sums(a, b, tops);
    case kLanesTest:
      return filled(nonzero_lanes(is_other ? a ^ b : a & b, tops), size) ^ -is_other;
    case kLanesGreater:
      return filled(lanes_below(b ^ bias, a ^ bias, tops), size);
    default: {
      const U64 less = filled(lanes_below(a ^ bias, b ^ bias, tops), size);
      return operation % kOtherForm == kLanesAtLeast ? ~less : choose(less ^ -(operation & 1), b, a);
    }
  }
}

/// Combines the words at two places into the first. An unknown bit makes its whole lane unknown.
NOINLINE U64 combine_word(struct Machine* m, U64 left, U64 right, U64 operation, U64 size) {
  NOT_NULL(m);
  U64 tops = lane_bottoms(size) << top_bit(size);
  OPAQUE(tops);
  const struct Value a = value_at(m, left);
  const struct Value b = value_at(m, right);
  put_word(m, left,
           (struct Value){combined_lanes(operation, a.bits, b.bits, size, tops),
                          filled(nonzero_lanes(a.unknown | b.unknown, tops), size)});
  return 0;
}

INLINE void combine(struct Machine* m, U64 operation, U64 size) {
  combine_word(m, kPlaceLeft, kPlaceRight, operation, size);
  combine_word(m, kPlaceLeft + 8, kPlaceRight + 8, operation, size);
}

/// Packs the first lane of each pair into 32 bits.
INLINE U64 packed_bits(U64 bits, U64 size) {
  if (size == 1) bits = (bits & 0x00ff00ff00ff00ff) * 0x101 >> 8;
  if (size <= 2) bits = (bits & 0x0000ffff0000ffff) * 0x10001 >> 16;
  return bits & 0xffffffff;
}

/// The reverse: each lane of the low 32 bits is followed by one of zeros.
INLINE U64 spread_bits(U64 bits, U64 size) {
  bits &= 0xffffffff;
  if (size <= 2) bits = (bits | bits << 16) & 0x0000ffff0000ffff;
  if (size == 1) bits = (bits | bits << 8) & 0x00ff00ff00ff00ff;
  return bits;
}

/// Writes to `to` the first lane of each pair of the 16 bytes at `from`, once those are shifted right by `count` bits.
NOINLINE U64 narrow(struct Machine* m, U64 to, U64 from, U64 count, U64 size) {
  NOT_NULL(m);
  if (size >= 8) {
    put_word(m, to, value_at(m, from + count / 8));
    return 0;
  }
  const struct Value low = shifted_right(value_at(m, from), count);
  const struct Value high = shifted_right(value_at(m, from + 8), count);
  put_word(m, to,
           (struct Value){packed_bits(low.bits, size) | packed_bits(high.bits, size) << 32,
                          packed_bits(low.unknown, size) | packed_bits(high.unknown, size) << 32});
  return 0;
}

/// For xtn, shrn and addhn, whose second forms fill the upper half of Vd.
NOINLINE U64 give_narrowed(struct Machine* m, U64 word, U64 count, U64 size) {
  NOT_NULL(m);
  narrow(m, kPlaceLeft + bit_of(word, 30) * 8, kPlaceLeft, count, size);
  if (bit_of(word, 30)) put_word(m, kPlaceLeft, take(m, place_of_vector(rd_of(word))));
  return give_lanes(m, word);
}

/// and, bic, orr and orn, and then eor, bsl, bit and bif.
NOINLINE U64 apply_lane_logic(struct Machine* m, U64 word, U64 offset) {
  NOT_NULL(m);
  const U64 operation = bits_of(word, 23, 22);
  const struct Value n = take(m, place_of_vector(rn_of(word)) + offset);
  struct Value other = take(m, place_of_vector(rm_of(word)) + offset);
  struct Value result = xor_of(n, other);
  if (!bit_of(word, 29)) {
    other = inverted_if(other, operation & 1);
    result = operation < 2 ? and_of(n, other) : or_of(n, other);
  } else if (operation != 0) {
    const struct Value old = take(m, place_of_vector(rd_of(word)) + offset);
    const struct Value mask = operation == 1 ? old : inverted_if(other, operation & 1);
    result = chosen(mask.bits, n, operation == 1 ? other : old);
    result.unknown |= mask.unknown;
  } else if (rn_of(word) == rm_of(word)) {
    result = known(0);
  }
  put_word(m, kPlaceLeft + offset, result);
  return 0;
}

NOINLINE U64 compute_from_two_vectors(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 opcode = bits_of(word, 15, 11);
  const U64 size = lane_size_of(word);
  const U64 first = place_of_vector(rn_of(word));
  const U64 second = place_of_vector(rm_of(word));
  const U64 plain = 1 << kLanesGreater | 1 << kLanesAtLeast | 1 << kLanesMaximum | 1 << kLanesMinimum | 1 << kLanesAdd |
                    1 << kLanesTest;
  if (opcode == kLanesLogic) {
    apply_lane_logic(m, word, 0);
    apply_lane_logic(m, word, 8);
  } else if (plain >> opcode & 1) {
    lay_out(m, kPlaceLeft, first);
    lay_out(m, kPlaceRight, second);
    combine(m, opcode | bit_of(word, 29) * kOtherForm, size);
  } else if (opcode == kPairsMaximum || opcode == kPairsMinimum || opcode == kPairsAdd) {
    // The pairs of both registers, one after the other.
    const U64 joined = kPlaceSplit;
    lay_out(m, joined, first);
    lay_out(m, joined + (8 << bit_of(word, 30)), second);
    LOOP(U64 half = 0; half < 2; ++half) {
      narrow(m, kPlaceLeft + half * 8, joined + half * kVectorBytes, 0, size);
      narrow(m, kPlaceRight + half * 8, joined + half * kVectorBytes, size * 8, size);
    }
    combine(m, (opcode == kPairsAdd ? kLanesAdd : opcode - 8) | bit_of(word, 29) * kOtherForm, size);
  } else {
    return forget_vector(m, rd_of(word));
  }
  return give_lanes(m, word);
}

/// cnt, not and rbit.
NOINLINE U64 change_bytes(struct Machine* m, U64 word, U64 place) {
  NOT_NULL(m);
  struct Value value = value_at(m, place);
  if (!bit_of(word, 29)) {
    value = (struct Value){ones_in_bytes(value.bits), filled(nonzero_lanes(value.unknown, lane_bottoms(1) << 7), 1)};
  } else if (bit_of(word, 22)) {
    value = (struct Value){reversed_in_bytes(value.bits), reversed_in_bytes(value.unknown)};
  } else {
    value = inverted_if(value, 1);
  }
  put_word(m, place, value);
  return 0;
}

NOINLINE U64 compute_from_one_vector(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 operation = bits_of(word, 16, 12) | bit_of(word, 29) * kOtherForm;
  // cmlt, cmle and neg have zero on the left.
  const U64 is_swapped = operation == 0x0a || operation == 0x29 || operation == 0x2b;
  lay_out(m, is_swapped ? kPlaceRight : kPlaceLeft, place_of_vector(rn_of(word)));
  lay_out(m, is_swapped ? kPlaceLeft : kPlaceRight, kPlaceZero);
  if (operation == 0x12) return give_narrowed(m, word, 0, lane_size_of(word));  // xtn
  if (operation % kOtherForm == 0x05) {
    change_bytes(m, word, kPlaceLeft);
    change_bytes(m, word, kPlaceLeft + 8);
    return give_lanes(m, word);
  }
  U64 against_zero = kLanesGreater;
  if (operation == 0x09) {
    against_zero = kLanesTest | kOtherForm;
  } else if (operation == 0x28 || operation == 0x29) {
    against_zero = kLanesAtLeast;
  } else if (operation == 0x2b) {
    against_zero = kLanesAdd | kOtherForm;
  } else if (operation != 0x08 && operation != 0x0a) {
    return forget_vector(m, rd_of(word));
  }
  combine(m, against_zero, lane_size_of(word));
  return give_lanes(m, word);
}

/// Doubles the size of the lanes of the 8 bytes at `from`, and lays them out at `to`.
NOINLINE U64 widen(struct Machine* m, U64 to, U64 from, U64 size, U64 is_signed) {
  NOT_NULL(m);
  const struct Value source = take(m, from);
  const U64 signs = lane_bottoms(2 * size) << top_bit(size) & -is_signed;
  const U64 upper = mask_of(size) << 1;
  LOOP(U64 half = 0; half < 2; ++half) {
    const U64 bits = spread_bits(source.bits >> half * 32, size);
    const U64 unknown = spread_bits(source.unknown >> half * 32, size);
    put_word(m, to + half * 8, (struct Value){bits | (bits & signs) * upper, unknown | (unknown & signs) * upper});
  }
  return 0;
}

/// addhn, and the sums and differences that widen one operand or both.
NOINLINE U64 compute_across_sizes(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 opcode = bits_of(word, 15, 12);
  const U64 size = lane_size_of(word);
  const U64 is_signed = bit_of(~word, 29);
  if (opcode > 4 || (opcode == 4 && !is_signed)) return forget_vector(m, rd_of(word));
  lay_out(m, kPlaceLeft, place_of_vector(rn_of(word)));
  if (opcode == 4) {
    lay_out(m, kPlaceRight, place_of_vector(rm_of(word)));
    combine(m, kLanesAdd, 2 * size);
    return give_narrowed(m, word, size * 8, size);
  }
  const U64 half = bit_of(word, 30) * 8;
  if (opcode % 2 == 0) widen(m, kPlaceLeft, kPlaceLeft + half, size, is_signed);
  widen(m, kPlaceRight, place_of_vector(rm_of(word)) + half, size, is_signed);
  combine(m, kLanesAdd | opcode / 2 * kOtherForm, 2 * size);
  return give_lanes(m, word | 1 << 30);
}

/// addv, addlv, maxv and minv, and the scalar addp.
NOINLINE U64 reduce_lanes(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 opcode = bits_of(word, 16, 12);
  const U64 is_unsigned = bit_of(word, 29);
  U64 size = lane_size_of(word);
  U64 operation = kLanesAdd;
  if (opcode % 16 == 0x0a) {
    operation = (kLanesMaximum + opcode / 16) | is_unsigned * kOtherForm;
  } else if (opcode != 0x1b && opcode != 0x03) {
    return forget_vector(m, rd_of(word));
  }
  const U64 from = place_of_vector(rn_of(word));
  U64 has_upper = bit_of(word, 30);
  if (opcode == 0x03) {
    widen(m, kPlaceLeft, from, size, is_unsigned ^ 1);
    widen(m, kPlaceRight, has_upper ? from + 8 : kPlaceZero, size, is_unsigned ^ 1);
    size *= 2;
    has_upper = 1;
    combine(m, kLanesAdd, size);
  } else {
    lay_out(m, kPlaceLeft, from);
  }
  if (has_upper) combine_word(m, kPlaceLeft, kPlaceLeft + 8, operation, size);
  OPAQUE(size);
  LOOP(U64 bytes = 4; bytes != 0 && bytes >= size; bytes /= 2)
  combine_word(m, kPlaceLeft, kPlaceLeft + bytes, operation, size);
  return give_vector(m, rd_of(word), masked(value_at(m, kPlaceLeft), mask_of(size)), known(0), 2 * kVectorLatency);
}

/// `count` is at most the bits of a lane, and less for a shift to the left.
NOINLINE U64 shift_word(struct Machine* m, U64 place, U64 shift, U64 count, U64 size) {
  NOT_NULL(m);
  U64 bottoms = lane_bottoms(size);
  OPAQUE(bottoms);
  const U64 staying = count >= 64 ? 0 : (mask_of(size) >> count) * bottoms;
  const U64 signs = bottoms << top_bit(size) & -is_zero(shift ^ kShiftRightSigned);
  const struct Value from = value_at(m, place);
  const struct Value fill = {filled(from.bits & signs, size), filled(from.unknown & signs, size)};
  put_word(m, place,
           shift == kShiftLeft ? shifted_left(masked(from, staying), count)
                               : chosen(staying, shifted_right(from, count), fill));
  return 0;
}

/// sshr, ushr, shl, shrn, sshll and ushll.
NOINLINE U64 shift_lanes(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 opcode = bits_of(word, 15, 11);
  const U64 is_other = bit_of(word, 29);
  const U64 amount = bits_of(word, 22, 16);
  U64 size = 1ULL << ((bit_length(amount) - 4) & 3);
  U64 shift = kShiftLeft;
  U64 count = amount - size * 8;
  lay_out(m, kPlaceLeft, place_of_vector(rn_of(word)));
  if (opcode == 0x10 && !is_other) return give_narrowed(m, word, size * 8 - count, size);
  if (opcode == 0) {
    shift = kShiftRightSigned - is_other;
    count = size * 8 - count;
  } else if (opcode == 0x14) {
    widen(m, kPlaceLeft, kPlaceLeft + bit_of(word, 30) * 8, size, is_other ^ 1);
    size *= 2;
    word |= 1 << 30;
  } else if (opcode != 0x0a || is_other) {
    return forget_vector(m, rd_of(word));
  }
  shift_word(m, kPlaceLeft, shift, count, size);
  shift_word(m, kPlaceLeft + 8, shift, count, size);
  return give_lanes(m, word);
}
