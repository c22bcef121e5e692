#pragma once

// Vector instructions. Most compute into kPlaceResult, since their target may also be a source.

#include "collect/lookahead/x86_64/interpreter/operations/bits.h"
#include "collect/lookahead/x86_64/interpreter/operations/floats.h"
#include "collect/lookahead/x86_64/interpreter/operations/lanes.h"
#include "collect/lookahead/x86_64/interpreter/operations/permute.h"

NOINLINE U64 lowest_set_bit(U64 value) { return trailing_zeros(value) & 63; }
NOINLINE U64 length_of(U64 value) { return bit_length(value); }

INLINE struct Value write_mask_of(struct Machine* m, const struct Step* s) {
  return value_at(m, kPlaceMasks + (s->masking & 7U) * 8);
}

NOINLINE U64 put_masked_word(struct Machine* m, const struct Step* s, U64 from, U64 offset) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 lane_size = s->action.lane_size;
  const struct Value mask = write_mask_of(m, s);
  const U64 first_lane = offset / lane_size & 63;
  const U64 written = scatter_bits(mask.bits >> first_lane, lane_size);
  const U64 undecided = scatter_bits(mask.unknown >> first_lane, lane_size);
  struct Value value = masked(value_at(m, from + offset), written);
  value.unknown |= undecided;
  put_masked(m, s->places[kTarget] + offset, s->masking & 0x80 ? ~0ULL : written | undecided, value);
  return 0;
}

NOINLINE U64 put_under_mask(struct Machine* m, const struct Step* s, U64 from) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 size = s->action.size;
  LOOP(U64 offset = 0; offset < kLineSize && offset < size; offset += 8) put_masked_word(m, s, from, offset);
  if (s->action.write_size > size) copy_bytes(m, s->places[kTarget] + size, kPlaceZero, s->action.write_size - size);
  return 0;
}

/// Copies the bits in `mask` of a word, with their unknown bits, and zeroes the others.
INLINE void copy_word(UnalignedU64* to, const UnalignedU64* from, int word, U64 mask) {
  to[word] = from[word] & mask;
  to[kLineSize / 8 + word] = from[kLineSize / 8 + word] & mask;
}

/// Copies `from` to the target, under the write mask, and zeroes what the encoding asks for. At least a block is
/// written.
INLINE void put_vector(struct Machine* m, const struct Step* s, U64 from) {
  const U64 target = s->places[kTarget];
  const U64 size = s->action.size;
  if (size > kBlockSize && target - kPlaceVectors < 16 * kCellSize)
    m->cpu.dirty_uppers |= 1ULL << (target - kPlaceVectors) / kCellSize;
  if (UNLIKELY(s->masking)) {
    put_under_mask(m, s, from);
    return;
  }
  UnalignedU64* to = word_at(m, target);
  const UnalignedU64* source = word_at(m, from);
  copy_word(to, source, 0, mask_of(size));
  copy_word(to, source, 1, all_if(size / kBlockSize));
  if (s->action.write_size <= kBlockSize) return;
  for (int word = 2; word < 4; ++word) copy_word(to, source, word, all_if(size / (2 * kBlockSize)));
  if (s->action.write_size <= 2 * kBlockSize) return;
  for (int word = 4; word < 8; ++word) copy_word(to, source, word, all_if(size / kLineSize));
}

NOINLINE U64 gather_result(struct Machine* m, U64 size, U64 lane_size, U64 part) {
  NOT_NULL(m);
  U64 bottoms = lane_bottoms(lane_size);
  U64 multiplier = gathering_multiplier(lane_size);
  OPAQUE(bottoms);
  OPAQUE(multiplier);
  const U64 lanes = 8 / lane_size;
  U64 bits = 0;
  LOOP(U64 word = 0; word < kLineSize / 8 && word * 8 < size; ++word) {
    const U64 tops = *word_at(m, kPlaceResult + part + word * 8) >> top_bit(lane_size) & bottoms;
    bits |= tops * multiplier >> (-lanes & 63) << (word * lanes & 63);
  }
  return bits;
}

INLINE U64 result_is_unknown(struct Machine* m, U64 size) {
  U64 unknown = 0;
  LOOP(U64 offset = 0; offset < kLineSize && offset < size; offset += 8)
  unknown |= value_at(m, kPlaceResult + offset).unknown;
  return unknown;
}

NOINLINE U64 lanes_to_mask(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 size = s->action.size;
  compute_vector(m, s);
  struct Value bits = {gather_result(m, size, s->action.lane_size, 0), 0};
  if (result_is_unknown(m, size)) bits.unknown = gather_result(m, size, s->action.lane_size, kLineSize);
  if (s->masking) {
    const struct Value mask = write_mask_of(m, s);
    bits.unknown = (bits.unknown | mask.unknown) & (bits.bits | bits.unknown) & (mask.bits | mask.unknown);
    bits.bits &= mask.bits;
  }
  put_word(m, s->places[kTarget], bits);
  return kGoingOn;
}

NOINLINE U64 test_vectors(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  U64 common = 0;
  U64 only_right = 0;
  U64 unknown = 0;
  LOOP(U64 offset = 0; offset < kLineSize && offset < s->action.size; offset += 8) {
    const struct Value a = value_at(m, s->places[kLeft] + offset);
    const struct Value b = value_at(m, s->places[kRight] + offset);
    common |= a.bits & b.bits;
    only_right |= ~a.bits & b.bits;
    unknown |= a.unknown | b.unknown;
  }
  put_flags(m, s, is_zero(common) * kZero | is_zero(only_right) | kParityClear, all_if(unknown));
  return kGoingOn;
}

/// A bit for each of the 16 bytes in which two blocks are equal.
NOINLINE U64 equal_bytes(U64 low_a, U64 high_a, U64 low_b, U64 high_b) {
  const U64 tops = lane_bottoms(1) << 7;
  const U64 low = (nonzero_lanes(low_a ^ low_b, tops) >> 7) * gathering_multiplier(1) >> 56;
  const U64 high = (nonzero_lanes(high_a ^ high_b, tops) >> 7) * gathering_multiplier(1) >> 56;
  return (low | high << 8) ^ 0xffff;
}

INLINE U64 bytes_equal_to(struct Machine* m, U64 place, U64 low, U64 high) {
  return equal_bytes(*word_at(m, place), *word_at(m, place + 8), low, high);
}

/// The bytes of right that occur among the valid bytes of left.
NOINLINE U64 bytes_in_set(struct Machine* m, const struct Step* s, U64 valid) {
  NOT_NULL(m);
  NOT_NULL(s);
  U64 found = 0;
  LOOP(U64 member = 0; member < kBlockSize && (valid >> member & 1); ++member) {
    const U64 repeated = (*word_at(m, s->places[kLeft] + member) & 0xff) * lane_bottoms(1);
    found |= bytes_equal_to(m, s->places[kRight], repeated, repeated);
  }
  return found;
}

/// pcmpistri on bytes, in the two modes that glibc uses: equal any, and equal each.
NOINLINE U64 string_index(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 left = s->places[kLeft];
  const U64 right = s->places[kRight];
  const U64 control = s->immediate;
  const U64 unknown = all_if(value_at(m, left).unknown | value_at(m, left + 8).unknown | value_at(m, right).unknown |
                             value_at(m, right + 8).unknown | (control & 5));
  const U64 left_ends = bytes_equal_to(m, left, 0, 0);
  const U64 right_ends = bytes_equal_to(m, right, 0, 0);
  const U64 left_valid = ~left_ends & (left_ends - 1) & 0xffff;
  const U64 right_valid = ~right_ends & (right_ends - 1) & 0xffff;
  U64 found = 0;
  if (control & 8) {
    found = (bytes_equal_to(m, left, *word_at(m, right), *word_at(m, right + 8)) & left_valid & right_valid) |
            (~(left_valid | right_valid) & 0xffff);
  } else {
    found = bytes_in_set(m, s, left_valid) & right_valid;
  }
  found ^= choose(-(control >> 5 & 1), right_valid, 0xffff) & -(control >> 4 & 1);
  const U64 index = control & 0x40 && found ? length_of(found) - 1 : lowest_set_bit(found | 0x10000);
  put_word(m, kPlaceRcx, (struct Value){index, unknown & 31});
  put_flags(m, s,
            is_nonzero(found) | is_nonzero(right_ends) * kZero | is_nonzero(left_ends) * kSign |
                (found & 1) * kOverflow | kParityClear,
            unknown);
  return kGoingOn;
}

NOINLINE U64 zero_uppers(struct Machine* m) {
  NOT_NULL(m);
  const U64 dirty = m->cpu.dirty_uppers;
  m->cpu.dirty_uppers = 0;
  LOOP(U64 number = 0; number < 16 && dirty >> number != 0; ++number) {
    UnalignedU64* vector = word_at(m, kPlaceVectors + number * kCellSize);
    for (int word = kBlockSize / 8; word < kLineSize / 8; ++word) vector[word] = vector[kLineSize / 8 + word] = 0;
  }
  return kGoingOn;
}

/// The offset of the piece of `size` bytes that the immediate selects, in a vector of `whole` bytes.
INLINE U64 piece_offset(const struct Step* s, U64 size, U64 whole) { return s->immediate * size & (whole - 1); }

INLINE void copy_block(struct Machine* m, U64 to, U64 from) {
  for (int word = 0; word < kBlockSize / 8; ++word) copy_word(word_at(m, to), word_at(m, from), word, ~0ULL);
}

NOINLINE U64 execute_vector(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 size = s->action.size;
  const U64 source_size = s->action.source_size;
  U64 result = kPlaceResult;
  switch (s->action.operation) {
    case kOpVectorMove:
      result = s->places[kRight];
      break;
    case kOpLanes:
      compute_vector(m, s);
      break;
    case kOpPermute:
      permute(m, s);
      break;
    case kOpInsert:
      copy_bytes(m, kPlaceResult, s->places[kLeft], size);
      copy_bytes(m, kPlaceResult + piece_offset(s, source_size, size), (U64)s->places[kRight] + s->action.detail,
                 source_size);
      break;
    case kOpExtract:
      copy_bytes(m, kPlaceResult, s->places[kRight] + piece_offset(s, size, source_size), size);
      if (size > 8) break;
      put_target(m, s, value_at(m, kPlaceResult));
      return kGoingOn;
    case kOpScalar:
      copy_block(m, kPlaceResult, s->places[s->action.variant == kFloatFused ? kTarget : kLeft]);
      compute_float(m, s, 0);
      break;
    case kOpPackedFloats:
      LOOP(U64 offset = 0; offset < kBlockSize; offset += 4) {
        if ((offset & (s->action.lane_size - 1U)) == 0) compute_float(m, s, offset);
      }
      break;
    case kOpLanesToMask:
      return lanes_to_mask(m, s);
    case kOpVectorTest:
      return test_vectors(m, s);
    case kOpZeroUpper:
      return zero_uppers(m);
    case kOpStringIndex:
      return string_index(m, s);
    case kOpScalarCompare:
      return compare_scalars(m, s);
    default:
      return truncate_scalar(m, s);
  }
  put_vector(m, s, result);
  return kGoingOn;
}

/// Marks the outputs of an instruction that is not modelled as unknown.
NOINLINE U64 clobber(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  put_flags(m, s, 0, ~0ULL);
  const U64 target = s->places[kTarget];
  copy_bytes(m, target, kPlaceUnknown, s->action.write_size);
  if (target - kPlaceVectors < 16 * kCellSize) m->cpu.dirty_uppers |= 1ULL << (target - kPlaceVectors) / kCellSize;
  U64 others = s->action.detail;
  LOOP(U64 count = 0; count < 16 && others != 0; ++count) {
    const U64 number = lowest_set_bit(others);
    put_word(m, PLACE_OF_REGISTER(number), (struct Value){0, ~0ULL});
    others &= others - 1;
  }
  return kGoingOn;
}
