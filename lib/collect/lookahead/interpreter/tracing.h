#pragma once

// Starts a trace, and records its branches.

#include "collect/lookahead/interpreter/timing.h"

enum { kClearedAtOnce = 32 };

/// Clears some entries of each table. `lines` is the longest; the indices into the others wrap around.
NOINLINE U64 clear_table_part(struct Machine* m, U64 first) {
  NOT_NULL(m);
  LOOP(U64 index = 0; index < kClearedAtOnce; ++index) {
    m->lines[within(first + index, kLineSlots)] = 0;
    m->pages[within(first + index, kPageSlots)] = 0;
    m->chunks[within(first + index, kChunkCount)] = 0;
    U32* ready = ready_at(m, (first + index) * kCellSize);
    for (int word = 0; word < kLineSize / 8; ++word) ready[word] = 0;
  }
  return 0;
}

INLINE void mark_unknown(struct Machine* m, U64 cell) {
  UnalignedU64* marks = word_at(m, cell) + kLineSize / 8;
  for (int word = 0; word < kLineSize / 8; ++word) marks[word] = ~0ULL;
}

/// Forgets the last trace. Vector registers become unknown, since the kernel cannot read them.
INLINE void reset_machine(struct Machine* m, U64 ip) {
  m->epoch += 1ULL << kEpochShift;
  if (m->epoch == 0) {
    LOOP(U64 first = 0; first < kLineSlots; first += kClearedAtOnce) clear_table_part(m, first);
    m->epoch = 1ULL << kEpochShift;
    m->last_cycle = 0;
  }
  mark_unknown(m, kPlaceUnknown);
  LOOP(U64 number = 0; number < kVectorCount; ++number) mark_unknown(m, kPlaceVectors + number * kCellSize);
  m->ip = ip;
  m->unknown_flags = 0;
  m->cycle_counter = 0;
  m->line_wait = 0;
  end_overlap(m);
  m->next_cell = kFirstLineCell;
  m->split_size = 0;
  m->trace.first = ip;
  m->trace.branch_count = 0;
}

INLINE U64 take_branch(struct Machine* m, U64 from, struct Value target) {
  const U64 count = m->trace.branch_count;
  if (UNLIKELY(target.unknown)) return kEndUnknownTarget;
  if (UNLIKELY(target.bits >> kAddressBits)) return kEndUnreadable;
  if (UNLIKELY(count >= kMaxTraceBranches)) return kEndBuffersFull;
  m->branches[within(count, kMaxTraceBranches)] = (struct TraceBranch){from, target.bits};
  m->trace.branch_count = (U32)count + 1;
  m->ip = target.bits;
  return kGoingOn;
}
