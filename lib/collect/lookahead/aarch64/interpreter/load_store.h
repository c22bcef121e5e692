#pragma once

// Loads and stores of one or two registers.

#include "collect/lookahead/aarch64/interpreter/integers.h"
#include "collect/lookahead/interpreter/memory.h"

/// The place of the bytes at an address, or a TraceEnd. Linux has the CPU ignore an address's top byte.
INLINE U64 open_memory(struct Machine* m, struct Value address, U64 size, U64 loads) {
  const U64 place = locate(m, masked(address, ~0ULL >> 8), size, kAccessWrite - loads);
  m->cpu.ready += loads * kLoadLatency;
  if (UNLIKELY(m->line_wait != 0)) delay_line(m, m->cpu.ready);
  return place;
}

INLINE struct Value take_base(struct Machine* m, U64 word) { return take(m, place_of_register(rn_of(word))); }

/// The new base waits only for the old one.
INLINE void step_base(struct Machine* m, U64 word, struct Value distance) {
  const U64 place = place_of_register(rn_of(word));
  put_word(m, place, sum_of(value_at(m, place), distance));
  *ready_at(m, place) += kSimpleLatency;
}

INLINE void store(struct Machine* m, U64 place, U64 size, struct Value value) {
  put_masked(m, place, mask_of(size), value);
  set_ready(m, place, 0);
}

/// Copies 1 to 16 bytes between a place and a vector register.
NOINLINE U64 move_vector(struct Machine* m, U64 number, U64 place, U64 size, U64 loads) {
  NOT_NULL(m);
  if (loads) {
    const struct Value high = value_at(m, size == kVectorBytes ? place + 8 : kPlaceZero);
    return give_vector(m, number, masked(take(m, place), mask_of(size)), high, kSimpleLatency);
  }
  store(m, place, size, take(m, place_of_vector(number)));
  if (size == kVectorBytes) put_word(m, place + 8, value_at(m, place_of_vector(number) + 8));
  return kGoingOn;
}

/// `operation` is the opc field: a store, a load, and a load that extends the sign to 64 bits or to 32.
INLINE U64 move_register(struct Machine* m, U64 number, U64 place, U64 size, U64 operation) {
  if (operation == 0) {
    store(m, place, size, take_register(m, number));
    return kGoingOn;
  }
  const struct Value value = extended(take(m, place), size, operation >> 1);
  return give(m, target_place(number), masked(value, ~0ULL >> (operation & operation >> 1) * 32), 0);
}

NOINLINE U64 access_one(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 is_vector = bit_of(word, 26);
  const U64 shift = bits_of(word, 31, 30) | (is_vector & bit_of(word, 23)) << 2;
  const U64 operation = bits_of(word, 23, 22) & ~(is_vector << 1);
  if (shift + operation >= 5 && !is_vector) return operation == 2 ? kGoingOn : kEndUnsupported;  // a prefetch
  struct Value offset = known(bits_of(word, 21, 10) << shift);
  U64 steps = 0;
  if (!bit_of(word, 24)) {
    if (bit_of(word, 21)) {
      offset = shifted_left(take_extended(m, word), shift * bit_of(word, 12));
    } else {
      steps = bit_of(word, 10);
      offset = known(signed_bits_of(word, 20, 12) & ((steps & bit_of(~word, 11)) - 1));
    }
  }
  const U64 size = 1ULL << (shift > 4 ? 4 : shift);
  const U64 place = open_memory(m, sum_of(take_base(m, word), offset), size, is_nonzero(operation));
  if (UNLIKELY(!is_place(place))) return place;
  if (is_vector) {
    move_vector(m, rd_of(word), place, size, operation);
  } else {
    move_register(m, rd_of(word), place, size, operation);
  }
  if (steps) step_base(m, word, known(signed_bits_of(word, 20, 12)));
  return kGoingOn;
}

NOINLINE U64 access_pair(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 is_vector = bit_of(word, 26);
  const U64 kind = bits_of(word, 31, 30);
  const U64 loads = bit_of(word, 22);
  if (kind == 3 || (kind == 1 && !is_vector && !loads)) return kEndUnsupported;
  const U64 size = 4ULL << (kind >> (is_vector ^ 1));
  const U64 distance = signed_bits_of(word, 21, 15) * size;
  const U64 offset = distance & ((bit_of(word, 23) & bit_of(~word, 24)) - 1);
  const U64 place = open_memory(m, plus(take_base(m, word), offset), 2 * size, loads);
  if (UNLIKELY(!is_place(place))) return place;
  if (is_vector) {
    move_vector(m, rd_of(word), place, size, loads);
    move_vector(m, ra_of(word), place + size, size, loads);
  } else {
    move_register(m, rd_of(word), place, size, loads << (kind & 1));
    move_register(m, ra_of(word), place + size, size, loads << (kind & 1));
  }
  if (bit_of(word, 23)) step_base(m, word, known(distance));
  return kGoingOn;
}

/// Loads a constant from near the instruction.
NOINLINE U64 load_literal(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 kind = bits_of(word, 31, 30);
  if (kind == 3) return kGoingOn;  // a prefetch
  const U64 size = 4ULL << (bit_of(word, 26) ? kind : kind & 1);
  const U64 place = open_memory(m, known(m->trace.last + signed_bits_of(word, 23, 5) * 4), size, 1);
  if (!is_place(place)) return place;
  return bit_of(word, 26) ? move_vector(m, rd_of(word), place, size, 1)
                          : move_register(m, rd_of(word), place, size, 1 + kind / 2);
}
