#pragma once

// An instruction's fields and operands. Fields have the names and positions of the Arm Architecture Reference Manual,
// C4.1. Reading and writing an operand also follow the chains of dependencies; see timing.h.

#include "collect/lookahead/interpreter/timing.h"

enum {
  kZeroOrStack = 31,
  kLinkRegister = 30,
  kPlaceStack = 3 * kCellSize + 56,
  kPlaceDiscard = kPlaceResult + 56,
  kVectorBytes = 16,

  // In cycles, as Arm's guides give them for Neoverse N1 to V2.
  kSimpleLatency = 1,
  kVectorLatency = 2,
  kMultiplyLatency = 2,
  kFloatLatency = 3,
  kDivideLatency = 10,
};

INLINE U64 bits_of(U64 word, U64 high, U64 low) { return word >> low & ((2ULL << (high - low)) - 1); }
INLINE U64 bit_of(U64 word, U64 position) { return word >> position & 1; }
INLINE U64 signed_bits_of(U64 word, U64 high, U64 low) {
  return (U64)((S64)(word << (63 - high)) >> (63 - high + low));
}
INLINE int matches(U64 word, U64 mask, U64 pattern) { return (word & mask) == pattern; }

INLINE U64 rd_of(U64 word) { return bits_of(word, 4, 0); }  // also called Rt
INLINE U64 rn_of(U64 word) { return bits_of(word, 9, 5); }
INLINE U64 ra_of(U64 word) { return bits_of(word, 14, 10); }  // also called Rt2
INLINE U64 rm_of(U64 word) { return bits_of(word, 20, 16); }  // also called Rs
/// Of an integer instruction's operands, in bytes.
INLINE U64 size_of(U64 word) { return 4ULL << bit_of(word, 31); }

INLINE struct Value known(U64 bits) { return (struct Value){bits, 0}; }
INLINE struct Value nothing_known(void) { return (struct Value){0, ~0ULL}; }
INLINE struct Value shifted_left(struct Value value, U64 count) {
  return (struct Value){value.bits << (count & 63), value.unknown << (count & 63)};
}
INLINE struct Value shifted_right(struct Value value, U64 count) {
  return (struct Value){value.bits >> (count & 63), value.unknown >> (count & 63)};
}
INLINE struct Value chosen(U64 mask, struct Value if_set, struct Value if_clear) {
  return (struct Value){choose(mask, if_set.bits, if_clear.bits), choose(mask, if_set.unknown, if_clear.unknown)};
}
/// The low `size` bytes, with their sign if `is_signed` is 1.
INLINE struct Value extended(struct Value value, U64 size, U64 is_signed) {
  const U64 kept = mask_of(size) | -is_signed;
  return (struct Value){sign_extended(value.bits, size) & kept, sign_extended(value.unknown, size) & kept};
}
INLINE struct Value sum_of(struct Value a, struct Value b) {
  return plus((struct Value){a.bits, a.unknown | b.unknown}, b.bits);
}

/// Number 31 gives the stack pointer.
INLINE U64 place_of_register(U64 number) { return (number & 24) << 4 | (number & 7) << 3; }
/// All ones for number 31.
INLINE U64 all_if_last(U64 number) {
  U64 is_last = (number + 1) >> 5;
  OPAQUE(is_last);
  return -is_last;
}
INLINE U64 source_place(U64 number) {
  return place_of_register(number) + (all_if_last(number) & (kPlaceZero - kPlaceStack));
}
INLINE U64 target_place(U64 number) {
  return place_of_register(number) + (all_if_last(number) & (kPlaceDiscard - kPlaceStack));
}
INLINE U64 place_of_vector(U64 number) { return kPlaceVectors + number % kVectorCount * kCellSize; }

INLINE struct Value take(struct Machine* m, U64 place) {
  m->cpu.ready = later_of(m->cpu.ready, *ready_at(m, place));
  return value_at(m, place);
}

INLINE void set_ready(struct Machine* m, U64 place, U64 latency) {
  const U64 done = m->cpu.ready + latency;
  *ready_at(m, place) = (U32)done;
  m->last_cycle = later_of(m->last_cycle, done);
}

INLINE U64 give(struct Machine* m, U64 place, struct Value value, U64 latency) {
  put_word(m, place, value);
  set_ready(m, place, latency);
  return kGoingOn;
}

/// Number 31 gives zero.
INLINE struct Value take_register(struct Machine* m, U64 number) { return take(m, source_place(number)); }

/// Writes an integer instruction's result to Rd, where number 31 discards it.
INLINE U64 give_result(struct Machine* m, U64 word, struct Value value) {
  return give(m, target_place(rd_of(word)), masked(value, mask_of(size_of(word))), kSimpleLatency);
}

INLINE U64 give_vector(struct Machine* m, U64 number, struct Value low, struct Value high, U64 latency) {
  m->cpu.whole_vectors &= ~(1ULL << number % kVectorCount);
  put_word(m, place_of_vector(number) + 8, high);
  return give(m, place_of_vector(number), low, latency);
}

NOINLINE U64 forget_vector(struct Machine* m, U64 number) {
  NOT_NULL(m);
  return give_vector(m, number, nothing_known(), nothing_known(), kVectorLatency);
}
