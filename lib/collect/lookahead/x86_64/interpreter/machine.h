#pragma once

// The state of one trace.

#include "collect/lookahead/mapping_cache.h"
#include "collect/lookahead/trace.h"
#include "collect/lookahead/x86_64/interpreter/forms.h"

enum {
  kStepCount = 8192,
  kStepSlots = 32768,
  kLineSlots = 1024,
  kPageSlots = 512,
  kTimedPageSlots = 64,
  kChunkSize = 512,  // see code.h
  kChunkStride = kChunkSize + kLineSize,
  kChunkCount = 16,
  kMaxInstructionBytes = 15,
  kAddressBits = 47,
  /// Tables are not cleared between traces. Each entry holds the number of its trace, the epoch, from this bit up.
  kEpochShift = 51,
};

/// A decoded instruction.
struct Step {
  U64 tag;    // its epoch and address
  U64 bytes;  // its first eight bytes, by which a later trace checks that the code is unchanged
  U64 immediate;
  U64 displacement;
  struct Action action;
  U16 places[kSlotCount];
  U8 base;  // a place, divided by 8
  U8 index;
  U8 scale_and_latency;  // two bits of scale, and six of latency
  U8 length;
  U8 memory_slots[2];
  U8 masking;  // EVEX's mask register, plus 0x80 for zeroing
  U8 reusable;
};

/// The prefixes and escape bytes before an opcode.
struct Prefix {
  U64 row;
  U64 length;
  U64 rex;      // 0x40 and the W, R, X and B bits, wherever they were encoded; 0 if there is none
  U64 numbers;  // the parts of register numbers that it holds, by Field
  U64 masking;
  U64 modifiers;  // kHasOperandSize and the like; see decode.h
};

/// The interpreter's state. The most used fields come first, within reach of BPF's 16-bit offsets.
struct Machine {
  U64 ip;
  U64 likely_step;  // the index of the step for `ip`, if its tag matches
  U64 flags;
  U64 unknown_flags;
  U64 epoch;
  U64 next_step;
  U64 next_cell;
  U64 split_size;  // of a store that is pending in kPlaceSplit
  U64 split_address;
  U64 dirty_uppers;  // a bit for each vector register whose upper part may not be zero
  U64 fs_base;
  U64 direction_flag;  // the direction flag
  U64 deadline;
  U64 has_shadow_stack;
  U64 cycle_counter;  // what rdtsc would read at the tick, and a little more for each reading; zero if unknown
  U64 earliest;       // this and the next two are in cycles; see timing.h
  U64 last_cycle;
  U64 line_wait;
  U64 quick_read;  // nanoseconds to read a line from the nearest cache; kept between traces
  U64 isolates_page_tables;
  struct Prefix prefix;
  U64 chunks[kChunkCount];  // the epoch and address of each chunk in `code`

  struct MappingCache mappings;
  U64 lines[kLineSlots];
  U64 pages[kPageSlots];
  U64 timed_pages[kTimedPageSlots];

  struct TraceHeader trace;
  struct TraceBranch branches[kMaxTraceBranches];

  U8 arena[kArenaSize + 2 * kCellSize] __attribute__((aligned(kLineSize)));
  U8 code[kChunkCount * kChunkStride];
  struct Step steps[kStepCount];
  U16 step_numbers[kStepSlots];
  U32 ready[kArenaSize / 8];
};

/// What a thread's registers hold when a trace begins. Vector and mask registers cannot be read.
struct Start {
  U64 ip;
  U64 rflags;
  U64 fs_base;
  U64 has_shadow_stack;
};

/// A value, and which of its bits are unknown.
struct Value {
  U64 bits;
  U64 unknown;
};

INLINE UnalignedU64* word_at(struct Machine* m, U64 place) {
  return (UnalignedU64*)(m->arena + within(place, kArenaSize));
}

/// Reads eight bytes. The caller masks off those that it does not want.
INLINE struct Value value_at(struct Machine* m, U64 place) {
  const UnalignedU64* word = word_at(m, place);
  return (struct Value){word[0], word[kLineSize / 8]};
}

INLINE void put_word(struct Machine* m, U64 place, struct Value value) {
  UnalignedU64* word = word_at(m, place);
  word[0] = value.bits;
  word[kLineSize / 8] = value.unknown;
}

/// Changes only the bits in `mask`.
INLINE void put_masked(struct Machine* m, U64 place, U64 mask, struct Value value) {
  UnalignedU64* word = word_at(m, place);
  word[0] = choose(mask, value.bits, word[0]);
  word[kLineSize / 8] = choose(mask, value.unknown, word[kLineSize / 8]);
}

INLINE struct Value masked(struct Value value, U64 mask) {
  return (struct Value){value.bits & mask, value.unknown & mask};
}

/// A carry spreads an unknown bit upwards only.
INLINE struct Value plus(struct Value value, U64 addend) {
  return (struct Value){value.bits + addend, value.unknown | -value.unknown};
}

/// As on x86-64, a write of four bytes clears the upper four.
INLINE void put_register(struct Machine* m, U64 place, U64 size, struct Value value) {
  put_masked(m, place, size == 4 ? ~0ULL : mask_of(size), masked(value, mask_of(size)));
}

INLINE struct Value left_of(struct Machine* m, const struct Step* s) { return value_at(m, s->places[kLeft]); }
INLINE struct Value right_of(struct Machine* m, const struct Step* s) { return value_at(m, s->places[kRight]); }

INLINE void put_target(struct Machine* m, const struct Step* s, struct Value value) {
  put_masked(m, s->places[kTarget], mask_of(s->action.write_size), masked(value, mask_of(s->action.size)));
}

/// Copies up to 64 bytes, with their unknown bits.
NOINLINE U64 copy_bytes(struct Machine* m, U64 to, U64 from, U64 size) {
  NOT_NULL(m);
  U64 done = 0;
  LOOP(; done < kLineSize && done + 8 <= size; done += 8) put_word(m, to + done, value_at(m, from + done));
  if (size & 7) put_masked(m, to + (size & ~7ULL), mask_of(size & 7), value_at(m, from + (size & ~7ULL)));
  return 0;
}
