#pragma once

// The few instructions of SVE with which glibc's memcpy and memset move a short run of bytes.

#include "collect/lookahead/aarch64/interpreter/load_store.h"
#include "collect/lookahead/interpreter/lanes.h"

INLINE U8* predicate_at(struct Machine* m, U64 number) { return &m->cpu.predicates[within(number, kPredicateCount)]; }

/// whilelo, for bytes.
INLINE U64 select_bytes(struct Machine* m, U64 word) {
  const U64 mask = mask_of(4ULL << bit_of(word, 12));
  const struct Value first = masked(take_register(m, rn_of(word)), mask);
  const struct Value end = masked(take_register(m, rm_of(word)), mask);
  const U64 wanted = first.bits < end.bits ? end.bits - first.bits : 0;
  const U64 count = wanted < m->cpu.vector_bytes ? wanted : m->cpu.vector_bytes;
  const U64 unknown = all_if(first.unknown | end.unknown);
  *predicate_at(m, word) = (U8)((count + 1) & ~unknown);
  m->flags = (count != 0 ? kNegative : kZero) | is_nonzero(count ^ m->cpu.vector_bytes) * kCarry;
  m->unknown_flags = unknown & kAllFlags;
  return kGoingOn;
}

/// ld1b and st1b.
INLINE U64 move_bytes(struct Machine* m, U64 word) {
  const U64 loads = bit_of(~word, 30);
  const U64 vector = place_of_vector(rd_of(word));
  const U64 count = *predicate_at(m, bits_of(word, 12, 10)) - 1ULL;
  if (count > kLineSize) return kEndUnknownAddress;
  const struct Value address = plus(take_base(m, word), signed_bits_of(word, 19, 16) * m->cpu.vector_bytes);
  const U64 place = count == 0 ? kPlaceZero : open_memory(m, address, count, loads);
  if (!is_place(place)) return place;
  if (loads) {
    copy_bytes(m, vector, kPlaceZero, kLineSize);
    m->cpu.whole_vectors |= 1ULL << rd_of(word);
    set_ready(m, vector, kVectorLatency);
  } else if (!bit_of(m->cpu.whole_vectors, rd_of(word))) {
    copy_bytes(m, vector + kVectorBytes, kPlaceUnknown, kLineSize - kVectorBytes);
  }
  return copy_bytes(m, loads ? vector : place, loads ? place : vector, count);
}

/// dup, of a general register's low byte.
INLINE U64 repeat_byte(struct Machine* m, U64 word) {
  const struct Value byte = masked(take(m, place_of_register(rn_of(word))), 0xff);
  LOOP(U64 offset = 0; offset < kLineSize; offset += 8) {
    put_word(m, place_of_vector(rd_of(word)) + offset,
             (struct Value){byte.bits * lane_bottoms(1), byte.unknown * lane_bottoms(1)});
  }
  m->cpu.whole_vectors |= 1ULL << rd_of(word);
  return kGoingOn;
}

NOINLINE U64 execute_sve(struct Machine* m, U64 word) {
  NOT_NULL(m);
  if (m->cpu.vector_bytes - 1 >= kLineSize) return kEndUnsupported;
  if (matches(word, 0xbff0a000, 0xa400a000) && bit_of(word, 30) == bit_of(word, 14)) return move_bytes(m, word);
  if (matches(word, 0xffe0ec10, 0x25200c00)) return select_bytes(m, word);
  if (matches(word, 0xfffffc00, 0x05203800)) return repeat_byte(m, word);
  if (matches(word, 0xffffffe0, 0x0420e3e0))
    return give(m, target_place(rd_of(word)), known(m->cpu.vector_bytes), kSimpleLatency);  // cntb
  if (!matches(word, 0xfffffff0, 0x2518e3e0)) return kEndUnsupported;
  *predicate_at(m, word) = (U8)(m->cpu.vector_bytes + 1);  // ptrue
  return kGoingOn;
}
