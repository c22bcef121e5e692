#pragma once

// The state of one trace.

#include "collect/lookahead/trace.h"
#include "collect/lookahead/x86_64/interpreter/forms.h"

enum {
  kStepCount = 4096,
  kStepSlots = 8192,
  kLineSlots = 1024,
  kPageSlots = 512,
  kTimedPageSlots = 64,
  kMaxPlainRanges = 32,
  kRangeHintSlots = 512,
  kMaxNodeLimits = 15,
  kWindowSize = 128,
  kMaxInstruction = 15,
  kAddressBits = 47,
  /// Tables are not cleared between traces. Their entries carry the trace's number, its epoch, from this bit up.
  kEpochShift = 51,
};

/// A decoded instruction.
struct Step {
  U64 tag;    // its epoch and address
  U64 bytes;  // its first eight, by which a later trace can tell that it still stands
  U64 immediate;
  U64 displacement;
  struct Action action;
  U16 places[kSlotCount];
  U8 base;  // a place, divided by 8
  U8 index;
  U8 scale_and_latency;  // two bits, and six
  U8 length;
  U8 memory_slots[2];
  U8 masking;  // EVEX's mask register, plus 0x80 for zeroing
  U8 reusable;
};

/// What comes before the opcode.
struct Lead {
  U64 row;
  U64 length;
  U64 rex;      // 0x40 and the W, R, X and B bits, wherever they were encoded; 0 if there is none
  U64 numbers;  // the parts of register numbers that it holds, by Field
  U64 masking;
  U64 prefixes;
};

struct PlainRange {
  U64 start;
  U64 size;
};

/// What is known of the traced process's mappings; see ../mappings.h.
struct Mappings {
  U64 space;  // these two are addresses in the kernel
  U64 root;
  U64 space_id;  // `plain` holds for as long as these two stay the same
  U64 version;
  U64 plain_count;
  U8 hints[kRangeHintSlots];                 // by page: which of `plain` to try first
  struct PlainRange plain[kMaxPlainRanges];  // the latest that were found to be no device's
  U64 limits[kMaxNodeLimits];                // of the tree's node at hand
};

/// What is used most comes first, within reach of BPF's 16-bit offsets.
struct Machine {
  U64 ip;
  U64 likely_step;  // the number of the step at `ip`, if its tag agrees
  U64 flags;
  U64 unknown_flags;
  U64 epoch;
  U64 next_step;
  U64 next_cell;
  U64 split_size;  // of a store that waits in kPlaceSplit
  U64 split_address;
  U64 window_start;
  U64 window_size;
  U64 dirty_uppers;  // a bit for each vector register whose upper part may not be zero
  U64 fs_base;
  U64 goes_backwards;  // the direction flag
  U64 deadline;
  U64 has_shadow_stack;
  U64 earliest;  // these three are in cycles; see timing.h
  U64 latest;
  U64 line_wait;
  U64 quick_read;  // how long it takes to read a line that is in a near cache; kept from trace to trace
  U64 isolates_page_tables;
  struct Lead lead;
  U8 window[2 * kWindowSize];  // code; the second half only keeps reads in bounds

  struct Mappings mappings;
  U64 lines[kLineSlots];
  U64 pages[kPageSlots];
  U64 timed_pages[kTimedPageSlots];

  struct TraceHeader trace;
  struct TraceBranch branches[kMaxTraceBranches];

  U8 arena[kArenaSize + 2 * kCellSize] __attribute__((aligned(kLineSize)));
  struct Step steps[kStepCount];
  U16 step_numbers[kStepSlots];
  U64 ready[kArenaSize / 16];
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

/// Eight bytes. The caller masks those that it does not want.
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

/// As x86 does it: a write of four bytes clears the other four.
INLINE void put_register(struct Machine* m, U64 place, U64 size, struct Value value) {
  put_masked(m, place, size == 4 ? ~0ULL : mask_of(size), masked(value, mask_of(size)));
}

INLINE struct Value left_of(struct Machine* m, const struct Step* s) { return value_at(m, s->places[kLeft]); }
INLINE struct Value right_of(struct Machine* m, const struct Step* s) { return value_at(m, s->places[kRight]); }

INLINE void put_target(struct Machine* m, const struct Step* s, struct Value value) {
  put_masked(m, s->places[kTarget], mask_of(s->action.write_size), masked(value, mask_of(s->action.size)));
}

/// Up to a cell's worth of bytes, with their marks.
SEPARATE U64 copy_bytes(struct Machine* m, U64 to, U64 from, U64 size) {
  NOT_NULL(m);
  U64 done = 0;
  LOOP(; done < kLineSize && done + 8 <= size; done += 8) put_word(m, to + done, value_at(m, from + done));
  if (size & 7) put_masked(m, to + (size & ~7ULL), mask_of(size & 7), value_at(m, from + (size & ~7ULL)));
  return 0;
}
