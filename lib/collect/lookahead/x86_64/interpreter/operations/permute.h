#pragma once

// Instructions that move lanes about within each block of 16 bytes.

#include "collect/lookahead/x86_64/interpreter/operands.h"

enum { kBlockSize = 16 };

/// Where lane `lane` of the block at `block` comes from.
INLINE U64 source_of_lane(struct Machine* m, const struct Step* s, U64 block, U64 lane) {
  const U64 size = s->action.lane_size;
  const U64 left = s->places[kLeft] + block;
  const U64 right = s->places[kRight] + block;
  const U64 control = s->immediate & 0xff;
  const U64 picked = control >> (2 * lane & 7) & 3;
  switch (s->action.variant) {
    case kUnpackLow:
      return (lane & 1 ? right : left) + lane / 2 * size;
    case kUnpackHigh:
      return (lane & 1 ? right : left) + lane / 2 * size + kBlockSize / 2;
    case kShuffle:
      return (lane * size < kBlockSize / 2 ? left : right) +
             (size == 8 ? control >> ((block / 8 + lane) & 7) & 1 : picked) * size;
    case kShuffleLowWords:
      return right + (lane < 4 ? picked : lane) * size;
    case kShuffleHighWords:
      return right + (lane < 4 ? lane : 4 + picked) * size;
    case kShuffleBytes: {
      const struct Value index = value_at(m, right + lane);
      if (index.unknown & 0xff) return kPlaceUnknown;
      return index.bits & 0x80 ? kPlaceZero : left + index.bits % kBlockSize;
    }
    case kAlignBytes:
      if (lane + control < kBlockSize) return right + lane + control;
      return lane + control < 2 * kBlockSize ? left + lane + control - kBlockSize : kPlaceZero;
    case kBytesLeft:
      return lane >= control ? right + lane - control : kPlaceZero;
    default:
      return lane + control < kBlockSize ? right + lane + control : kPlaceZero;
  }
}

/// Returns whether the block has more lanes.
NOINLINE U64 permute_lane(struct Machine* m, const struct Step* s, U64 block, U64 lane) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 size = s->action.lane_size;
  put_masked(m, kPlaceResult + block + lane * size, mask_of(size), value_at(m, source_of_lane(m, s, block, lane)));
  return (lane + 1) * size < kBlockSize;
}

NOINLINE U64 permute_block(struct Machine* m, const struct Step* s, U64 block) {
  NOT_NULL(m);
  NOT_NULL(s);
  LOOP(U64 lane = 0; lane < kBlockSize; ++lane) {
    if (!permute_lane(m, s, block, lane)) break;
  }
  return 0;
}

/// Computes into kPlaceResult.
INLINE void permute(struct Machine* m, const struct Step* s) {
  LOOP(U64 block = 0; block < kLineSize && block < s->action.size; block += kBlockSize) permute_block(m, s, block);
}
