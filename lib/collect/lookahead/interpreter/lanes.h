#pragma once

// Arithmetic on the lanes of a vector's word. A word holds one to eight, and `tops` has the top bit of each.

#include "collect/lookahead/portable.h"

INLINE U64 lane_bottoms(U64 lane_size) {
  if (lane_size == 1) return 0x0101010101010101;
  if (lane_size == 2) return 0x0001000100010001;
  return lane_size == 4 ? 0x0000000100000001 : 1;
}
INLINE U64 top_bit(U64 lane_size) { return (lane_size * 8 - 1) & 63; }

/// Sets every bit of each lane whose top bit is set.
INLINE U64 filled(U64 top_bits, U64 lane_size) { return top_bits | (top_bits - (top_bits >> top_bit(lane_size))); }
INLINE U64 nonzero_lanes(U64 word, U64 tops) { return (((word & ~tops) + ~tops) | word) & tops; }
INLINE U64 lane_sums(U64 a, U64 b, U64 tops) { return ((a & ~tops) + (b & ~tops)) ^ ((a ^ b) & tops); }
INLINE U64 lane_differences(U64 a, U64 b, U64 tops) { return ((a | tops) - (b & ~tops)) ^ ((a ^ ~b) & tops); }
INLINE U64 lanes_below(U64 a, U64 b, U64 tops) { return ((~a & b) | (~(a ^ b) & lane_differences(a, b, tops))) & tops; }
