#pragma once

// The state of one trace.

#include "collect/lookahead/architecture.h"
#include "collect/lookahead/bpf/mapping_cache.h"
#include "collect/lookahead/interpreter/arena.h"
#include "collect/lookahead/trace.h"
#include ARCH_PROCESSOR

enum {
  kLineSlots = 1024,
  kPageSlots = 512,
  kTimedPageSlots = 64,
  kChunkSize = 512,  // see code.h
  kChunkStride = kChunkSize + kLineSize,
  kChunkCount = 16,
  /// Tables are not cleared between traces. Each entry holds the number of its trace, the epoch, from this bit up.
  kEpochShift = kAddressBits + 4,
};

/// The interpreter's state. The most used fields come first, within reach of BPF's 16-bit offsets.
struct Machine {
  U64 ip;
  U64 flags;
  U64 unknown_flags;
  U64 epoch;
  U64 next_cell;
  U64 split_size;  // of a store that is pending in kPlaceSplit
  U64 split_address;
  U64 deadline;
  U64 cycle_counter;  // what the CPU's counter would read at the tick, and a little more for each reading; zero if
                      // unknown
  U64 earliest;       // this and the next two are in cycles; see timing.h
  U64 last_cycle;
  U64 line_wait;
  U64 quick_read;  // nanoseconds to read a line from the nearest cache; kept between traces
  U64 isolates_page_tables;
  struct Processor cpu;
  U64 chunks[kChunkCount];  // the epoch and address of each chunk in `code`

  struct MappingCache mappings;
  U64 lines[kLineSlots];
  U64 pages[kPageSlots];
  U64 timed_pages[kTimedPageSlots];

  struct TraceHeader trace;
  struct TraceBranch branches[kMaxTraceBranches];

  U8 arena[kArenaSize + 2 * kCellSize] __attribute__((aligned(kLineSize)));
  U8 code[kChunkCount * kChunkStride];
  struct ProcessorTables tables;
  U32 ready[kArenaSize / 8];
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

/// Copies up to 64 bytes, with their unknown bits.
NOINLINE U64 copy_bytes(struct Machine* m, U64 to, U64 from, U64 size) {
  NOT_NULL(m);
  U64 done = 0;
  LOOP(; done < kLineSize && done + 8 <= size; done += 8) put_word(m, to + done, value_at(m, from + done));
  if (size & 7) put_masked(m, to + (size & ~7ULL), mask_of(size & 7), value_at(m, from + (size & ~7ULL)));
  return 0;
}
