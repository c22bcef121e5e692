#pragma once

// Exclusive, ordered and atomic accesses. Other threads are not modelled, so these are ordinary ones.

#include "collect/lookahead/aarch64/interpreter/load_store.h"

INLINE U64 access_size_of(U64 word) { return 1ULL << bits_of(word, 31, 30); }

/// cas, or with `count` 2, casp.
INLINE U64 compare_and_swap(struct Machine* m, U64 word, U64 place, U64 size, U64 count) {
  OPAQUE(count);
  struct Value difference = known(0);
  LOOP(U64 i = 0; i < 2 && i < count; ++i) {
    difference = or_of(difference, xor_of(take(m, place + i * size), take_register(m, rm_of(word) | i)));
  }
  const struct Value is_equal = zero_test_of(masked(difference, mask_of(size)));
  LOOP(U64 i = 0; i < 2 && i < count; ++i) {
    const struct Value old = value_at(m, place + i * size);
    store(m, place + i * size, size, selected(is_equal, take_register(m, rd_of(word) | i), old));
    give(m, target_place(rm_of(word) | i), masked(old, mask_of(size)), 0);
  }
  return kGoingOn;
}

NOINLINE U64 swap_if_equal(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 count = 2 - bit_of(word, 23);
  const U64 size = access_size_of(word) << (count - 1) * 2;
  const U64 place = open_memory(m, take_base(m, word), size * count, 0);
  ++m->trace.slow_operations;
  return is_place(place) ? compare_and_swap(m, word, place, size, count) : place;
}

/// An exclusive store succeeds if the trace has seen its load. The tick makes the store after an earlier load
/// fail, which is not what the thread usually meets, so the trace ends there.
NOINLINE U64 access_exclusively(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 loads = bit_of(word, 22);
  const U64 is_pair = bit_of(word, 21);
  const U64 is_exclusive = bit_of(~word, 23);
  if (is_exclusive && !loads && !m->cpu.holds_exclusive) return kEndUnknownCondition;
  const U64 size = access_size_of(word);
  const U64 place = open_memory(m, take_base(m, word), size << is_pair, loads);
  if (!is_place(place)) return place;
  move_register(m, rd_of(word), place, size, loads);
  if (is_pair) move_register(m, ra_of(word), place + size, size, loads);
  if (!is_exclusive) return kGoingOn;
  m->cpu.holds_exclusive = loads;
  m->trace.slow_operations += (U32)loads;
  return loads ? kGoingOn : give(m, target_place(rm_of(word)), known(0), kSimpleLatency);
}

/// `operation` is add, clear, exclusive or, set, the signed maximum and minimum, the unsigned ones, and swap.
INLINE struct Value updated(struct Value old, struct Value operand, U64 operation, U64 size) {
  if (operation == 0) return sum_of(old, operand);
  if (operation == 1) return and_of(old, inverted_if(operand, 1));
  if (operation == 2) return xor_of(old, operand);
  if (operation == 3) return or_of(old, operand);
  if (operation == 8) return operand;
  const U64 bias = bit_of(~operation, 1) << 63;
  const U64 old_is_less = (old.bits << spare_bits(size) ^ bias) < (operand.bits << spare_bits(size) ^ bias);
  return (struct Value){old_is_less == (operation & 1) ? old.bits : operand.bits,
                        all_if((old.unknown | operand.unknown) & mask_of(size))};
}

NOINLINE U64 update_atomically(struct Machine* m, U64 word) {
  NOT_NULL(m);
  const U64 operation = bits_of(word, 15, 12);
  const U64 only_loads = operation == 12;  // ldapr
  if (bit_of(word, 26) || bits_of(word, 11, 10) != 0 || (operation > 8 && !only_loads)) return kEndUnsupported;
  const U64 size = access_size_of(word);
  const U64 place = open_memory(m, take_base(m, word), size, only_loads);
  if (!is_place(place)) return place;
  const struct Value old = masked(take(m, place), mask_of(size));
  if (!only_loads) {
    ++m->trace.slow_operations;
    store(m, place, size, updated(old, take_register(m, rm_of(word)), operation, size));
  }
  return give(m, target_place(rd_of(word)), old, 0);
}

/// ldapur and stlur.
NOINLINE U64 access_in_order(struct Machine* m, U64 word) {
  NOT_NULL(m);
  if (!matches(word, 0x04200c00, 0)) return kEndUnsupported;
  const U64 operation = bits_of(word, 23, 22);
  const U64 place = open_memory(m, plus(take_base(m, word), signed_bits_of(word, 20, 12)), access_size_of(word),
                                is_nonzero(operation));
  return is_place(place) ? move_register(m, rd_of(word), place, access_size_of(word), operation) : place;
}
