#pragma once

// NEON's constants, copies and permutations, and which function takes each of its instructions. Those that are not
// modelled write only Vd, which becomes unknown.

#include "collect/lookahead/aarch64/interpreter/floats.h"
#include "collect/lookahead/aarch64/interpreter/neon_lanes.h"

INLINE U64 lanes_constant(U64 word) {
  const U64 byte = bits_of(word, 18, 16) << 5 | bits_of(word, 9, 5);
  const U64 mode = bits_of(word, 15, 12);
  const U64 is_other = bit_of(word, 29);
  if (mode == 15) return is_other ? float_constant(byte, 8) : float_constant(byte, 4) * lane_bottoms(4);
  if (mode == 14 && is_other)
    return filled(nonzero_lanes(byte * lane_bottoms(1) & 0x8040201008040201, lane_bottoms(1) << 7), 1);
  if (mode == 14) return byte * lane_bottoms(1);
  if (mode >= 12) return ((((byte + 1) << (8 << (mode & 1))) - 1) * lane_bottoms(4)) ^ -is_other;
  return ((byte << (mode & 6) * 4) * (mode >= 8 ? lane_bottoms(2) : lane_bottoms(4))) ^ -is_other;
}

/// movi, mvni and fmov, and orr and bic with a constant.
NOINLINE U64 apply_lanes_constant(struct Machine* m, U64 word) {
  NOT_NULL(m);
  if (bit_of(word, 11)) return forget_vector(m, rd_of(word));
  const struct Value constant = known(lanes_constant(word));
  const U64 combines = bit_of(word, 12) && bits_of(word, 15, 12) < 12;
  LOOP(U64 offset = 0; offset < kVectorBytes; offset += 8) {
    struct Value result = constant;
    if (combines) {
      const struct Value old = take(m, place_of_vector(rd_of(word)) + offset);
      result = bit_of(word, 29) ? and_of(old, constant) : or_of(old, constant);
    }
    put_word(m, kPlaceLeft + offset, result);
  }
  return give_lanes(m, word);
}

/// dup, ins, smov and umov.
NOINLINE U64 copy_lane(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 position = rm_of(word);  // its lowest set bit is the lane's size, and the bits above are the lane's offset
  const U64 size = position & -position & 15;
  const U64 offset = (position ^ size) >> 1;
  const U64 form = bits_of(word, 14, 11);
  const U64 is_between_lanes = bit_of(word, 29);
  if (size == 0) return kEndUnsupported;
  U64 source = place_of_vector(rn_of(word)) + (is_between_lanes ? form & -size : offset);
  if (!is_between_lanes && (form == 1 || form == 3)) source = source_place(rn_of(word));
  const struct Value lane = masked(take(m, source), mask_of(size));
  if (is_between_lanes || form == 3) {
    lay_out(m, kPlaceLeft, place_of_vector(rd_of(word)));
    put_masked(m, kPlaceLeft + offset, mask_of(size), lane);
    return give_lanes(m, word);
  }
  if (form > 1) {
    return give(m, target_place(rd_of(word)),
                masked(extended(lane, size, form == 5), mask_of(4ULL << bit_of(word, 30))), kVectorLatency);
  }
  const U64 bottoms = is_scalar(word) ? 1 : lane_bottoms(size);
  const struct Value all = {lane.bits * bottoms, lane.unknown * bottoms};
  return give_vector(m, rd_of(word), all, masked(all, upper_mask_of(word)), kVectorLatency);
}

/// For tbl and tbx.
INLINE U64 place_in_table(struct Machine* m, U64 word, U64 byte) {
  const struct Value index = masked(value_at(m, place_of_vector(rm_of(word)) + byte), 0xff);
  if (index.unknown) return kPlaceUnknown;
  if (index.bits / kVectorBytes <= bits_of(word, 14, 13))
    return place_of_vector(rn_of(word) + index.bits / kVectorBytes) + index.bits % kVectorBytes;
  return bit_of(word, 12) ? place_of_vector(rd_of(word)) + byte : kPlaceZero;
}

/// Where a byte of the result comes from, for rev, ext, tbl, uzp, trn or zip.
NOINLINE U64 source_of_byte(struct Machine* m, U64 word, U64 byte) {
  NOT_NULL(m);
  const U64 bytes = 8ULL << bit_of(word, 30);
  const U64 size = lane_size_of(word);
  if (bit_of(word, 21))
    return place_of_vector(rn_of(word)) + (byte ^ ((8 >> (bit_of(word, 29) | bit_of(word, 12) << 1)) - size));
  U64 joined = byte + bits_of(word, 14, 11);  // an offset into both registers, one after the other
  if (!bit_of(word, 29)) {
    if (!bit_of(word, 11)) return place_in_table(m, word, byte);
    const U64 lane = byte & -size;
    const U64 second = bit_of(word, 14);
    const U64 kind = bits_of(word, 13, 12);
    joined = 2 * lane + second * size;
    if (kind == 2) joined = (lane & ~size) + second * size;
    if (kind == 3) joined = (lane / 2 & -size) + second * bytes / 2;
    if (kind != 1) joined += bytes & all_if(lane & size);
    joined += byte - lane;
  }
  return place_of_vector(joined & bytes ? rm_of(word) : rn_of(word)) + (joined & (bytes - 1));
}

NOINLINE U64 permute(struct Machine* m, U64 word) {
  NOT_NULL(m);
  take(m, place_of_vector(rn_of(word)));
  LOOP(U64 byte = 0; byte < kVectorBytes; ++byte)
  put_masked(m, kPlaceLeft + byte, 0xff, value_at(m, source_of_byte(m, word, byte)));
  return give_lanes(m, word);
}

/// Most scalar forms are those of a vector with one lane of 64 bits.
INLINE U64 execute_scalar_neon(struct Machine* m, U64 word) {
  if (execute_neon_float(m, word) == kGoingOn) return kGoingOn;
  if (matches(word, 0xffe0fc00, 0x5e000400)) return copy_lane(m, word);
  if (matches(word, 0xfffffc00, 0x5ef1b800)) return reduce_lanes(m, word);
  if (matches(word, 0xdfe00400, 0x5ee00400)) return compute_from_two_vectors(m, word);
  if (matches(word, 0xdfffcc00, 0x5ee08800)) return compute_from_one_vector(m, word);
  return matches(word, 0xdfc00400, 0x5f400400) ? shift_lanes(m, word) : forget_vector(m, rd_of(word));
}

NOINLINE U64 execute_neon(struct Machine* m, U64 word) {
  NOT_NULL(m);
  if (bit_of(word, 31)) return forget_vector(m, rd_of(word));
  if (is_scalar(word)) return execute_scalar_neon(m, word);
  if (bit_of(word, 24)) {
    if (bit_of(word, 23) || !bit_of(word, 10)) return forget_vector(m, rd_of(word));
    return bits_of(word, 22, 19) == 0 ? apply_lanes_constant(m, word) : shift_lanes(m, word);
  }
  if (!bit_of(word, 21)) {
    if (matches(word, 0x00c08400, 0x00000400)) return copy_lane(m, word);
    const int is_permutation = matches(word, 0x20008c00, 0x00000800) || matches(word, 0x00c08400, 0);
    return is_permutation ? permute(m, word) : forget_vector(m, rd_of(word));
  }
  if (bit_of(word, 10)) return compute_from_two_vectors(m, word);
  if (!bit_of(word, 11)) return compute_across_sizes(m, word);
  if (bits_of(word, 20, 13) == 0) return permute(m, word);
  if (bits_of(word, 20, 17) == 0) return compute_from_one_vector(m, word);
  return bits_of(word, 20, 17) == 8 ? reduce_lanes(m, word) : forget_vector(m, rd_of(word));
}
