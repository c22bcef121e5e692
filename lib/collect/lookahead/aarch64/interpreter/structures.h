#pragma once

// ld1 to ld4, and st1 to st4. Those that interleave several registers give unknown results.

#include "collect/lookahead/aarch64/interpreter/load_store.h"
#include "collect/lookahead/interpreter/lanes.h"

/// Moves one of the registers, at `place`. `size` is that of its part of the memory.
NOINLINE U64 move_structure(struct Machine* m, U64 word, U64 number, U64 place, U64 size) {
  NOT_NULL(m);
  const U64 loads = bit_of(word, 22);
  const U64 is_one_lane = bit_of(word, 24);
  if (!is_one_lane && bit_of(word, 13)) return move_vector(m, number, place, size, loads);
  if (!is_one_lane) return loads ? forget_vector(m, number) : copy_bytes(m, place, kPlaceUnknown, size);
  if (bits_of(word, 15, 14) == 3) {  // ld1r and its like
    const struct Value lane = masked(take(m, place), mask_of(size));
    const struct Value all = {lane.bits * lane_bottoms(size), lane.unknown * lane_bottoms(size)};
    return give_vector(m, number, all, masked(all, -bit_of(word, 30)), kVectorLatency);
  }
  const U64 lane = place_of_vector(number) + ((bit_of(word, 30) << 3 | bits_of(word, 12, 10)) & -size);
  m->cpu.whole_vectors &= ~(loads << number % kVectorCount);
  store(m, loads ? lane : place, size, take(m, loads ? place : lane));
  return kGoingOn;
}

NOINLINE U64 access_structures(struct Machine* m, U64 word) {
  NOT_NULL(m);
  if (bit_of(word, 31) || (!bit_of(word, 23) && rm_of(word) != 0)) return kEndUnsupported;
  U64 count = 0x20213030404ULL >> bits_of(word, 15, 12) * 4 & 7;  // a digit for each opcode
  U64 size = 8ULL << bit_of(word, 30);
  if (bit_of(word, 24)) {
    const U64 scale = bits_of(word, 15, 14);
    count = (bit_of(word, 13) << 1 | bit_of(word, 21)) + 1;
    size = 1ULL << (scale == 3 ? bits_of(word, 11, 10) : scale + (scale >> 1 & bit_of(word, 10)));
  }
  if (count == 0) return kEndUnsupported;
  const U64 place = open_memory(m, take_base(m, word), count * size, bit_of(word, 22));
  if (!is_place(place)) return place;
  OPAQUE(count);
  LOOP(U64 i = 0; i < 4 && i < count; ++i) move_structure(m, word, rd_of(word) + i, place + i * size, size);
  if (bit_of(word, 23))
    step_base(m, word, rm_of(word) == kZeroOrStack ? known(count * size) : value_at(m, source_place(rm_of(word))));
  return kGoingOn;
}
