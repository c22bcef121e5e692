#pragma once

// Vector arithmetic, a word at a time.

#include "collect/lookahead/interpreter/lanes.h"
#include "collect/lookahead/x86_64/interpreter/operands.h"

/// Multiplying by this packs the bottom bits of the lanes together, at the top of the word. No other bit may be set.
INLINE U64 gathering_multiplier(U64 lane_size) {
  if (lane_size == 1) return 0x0102040810204080;
  if (lane_size == 2) return 0x1000200040008000;
  return lane_size == 4 ? 0x4000000080000000 : 1ULL << 63;
}

/// Fills a whole lane for each of the low bits.
NOINLINE U64 scatter_bits(U64 bits, U64 lane_size) {
  const U64 bottoms = lane_bottoms(lane_size);
  U64 own_bits = lane_size == 4 ? 0x0000000200000001 : 1;
  if (lane_size <= 2) own_bits = lane_size == 1 ? 0x8040201008040201 : 0x0008000400020001;
  return filled(nonzero_lanes((bits & 0xff) * bottoms & own_bits, bottoms << top_bit(lane_size)), lane_size);
}

INLINE U64 ternary(U64 table, U64 a, U64 b, U64 c) {
  const U64 if_a =
      choose(b, choose(c, -(table >> 7 & 1), -(table >> 6 & 1)), choose(c, -(table >> 5 & 1), -(table >> 4 & 1)));
  return choose(a, if_a,
                choose(b, choose(c, -(table >> 3 & 1), -(table >> 2 & 1)), choose(c, -(table >> 1 & 1), -(table & 1))));
}

/// The operations that depend on the lane size, in which an unknown bit makes its whole lane unknown.
INLINE U64 compute_lanes(const struct Step* s, U64 a, U64 b, U64 tops) {
  const U64 lane_size = s->action.lane_size;
  const U64 bias = tops & all_if(s->action.detail);
  const U64 below = lanes_below(a ^ bias, b ^ bias, tops);
  switch (s->action.variant) {
    case kLaneCompare: {
      const U64 relation = s->immediate & 3;  // equal, less, either, neither
      const U64 holds = (~nonzero_lanes(a ^ b, tops) & -(~relation & 1)) | (below & -((relation ^ relation >> 1) & 1));
      return filled((holds ^ -(s->immediate >> 2 & 1)) & tops, lane_size);
    }
    case kLaneAdd:
      return lane_sums(a, b, tops);
    case kLaneSubtract:
      return lane_differences(a, b, tops);
    case kLaneAnyInCommon:
      return filled(nonzero_lanes(a & b, tops), lane_size);
    case kLaneNoneInCommon:
      return ~filled(nonzero_lanes(a & b, tops), lane_size);
    case kLaneMinimum:
      return choose(filled(below, lane_size), a, b);
    default:
      return choose(filled(below, lane_size), b, a);
  }
}

INLINE U64 shifted_lanes(const struct Step* s, U64 word, U64 bottoms) {
  const U64 count = s->immediate & 0xff;
  const U64 size = s->action.lane_size;
  const U64 signs = filled(word & bottoms << top_bit(size), size) & -is_zero(s->action.variant ^ kLaneShiftRightSigned);
  if (count > top_bit(size)) return signs;
  const U64 staying = (mask_of(size) >> count) * bottoms;
  return s->action.variant == kLaneShiftLeft ? (word & staying) << count : choose(staying, word >> count, signs);
}

/// Computes the word at `offset` into kPlaceResult.
NOINLINE U64 compute_word(struct Machine* m, const struct Step* s, U64 offset, U64 bottoms) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 lane_size = s->action.lane_size;
  const struct Value a = value_at(m, s->places[kLeft] + offset);
  const struct Value b = value_at(m, s->places[kRight] + (offset & (s->action.source_size - 1U) & ~7ULL));
  struct Value result = {0, a.unknown | b.unknown};
  switch (s->action.variant) {
    case kLaneCopy:
      result = b;
      break;
    case kLaneAnd:
      result = (struct Value){a.bits & b.bits, result.unknown & (a.bits | a.unknown) & (b.bits | b.unknown)};
      break;
    case kLaneAndNot:
      result = (struct Value){~a.bits & b.bits, result.unknown & (~a.bits | a.unknown) & (b.bits | b.unknown)};
      break;
    case kLaneOr:
      result.bits = a.bits | b.bits;
      break;
    case kLaneXor:
      result.bits = a.bits ^ b.bits;
      break;
    case kLaneTernary: {
      const struct Value old = value_at(m, s->places[kTarget] + offset);
      const U64 table = s->immediate & 0xff;
      result.bits = ternary(table, old.bits, a.bits, b.bits);
      result.unknown = (old.unknown & all_if((table ^ table >> 4) & 0x0f)) |
                       (a.unknown & all_if((table ^ table >> 2) & 0x33)) |
                       (b.unknown & all_if((table ^ table >> 1) & 0x55));
      break;
    }
    case kLaneBroadcast:
      result = (struct Value){(b.bits & mask_of(lane_size)) * bottoms, (b.unknown & mask_of(lane_size)) * bottoms};
      break;
    case kLaneShiftLeft:
    case kLaneShiftRight:
    case kLaneShiftRightSigned:
      result = (struct Value){shifted_lanes(s, b.bits, bottoms), shifted_lanes(s, b.unknown, bottoms)};
      break;
    default: {
      const U64 tops = bottoms << top_bit(lane_size);
      result.unknown = filled(nonzero_lanes(result.unknown, tops), lane_size);
      result.bits = compute_lanes(s, a.bits, b.bits, tops);
    }
  }
  put_word(m, kPlaceResult + offset, result);
  return 0;
}

INLINE void compute_vector(struct Machine* m, const struct Step* s) {
  U64 bottoms = lane_bottoms(s->action.lane_size);
  OPAQUE(bottoms);
  LOOP(U64 offset = 0; offset < kLineSize && offset < s->action.size; offset += 8) compute_word(m, s, offset, bottoms);
}
