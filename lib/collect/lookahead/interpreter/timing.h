#pragma once

// Measures the dependency chains of a trace, as on a core of unlimited width. For each word of the arena it keeps the
// cycle at which the word is ready. The cycle count continues across traces, so nothing needs clearing until the epoch
// wraps around. That happens before the count outgrows 32 bits.

#include "collect/lookahead/interpreter/machine.h"

enum { kLoadLatency = 4 };

INLINE U64 later_of(U64 first, U64 second) {
  U64 lead = first - second;
  OPAQUE(lead);
  U64 behind = (U64)((S64)lead >> 63);
  OPAQUE(behind);
  return first - (lead & behind);
}

INLINE U32* ready_at(struct Machine* m, U64 place) { return &m->ready[within(place, kArenaSize) / 8]; }

/// Makes every word of the line that was read last wait for it. The first to be used need not be the one that leads on,
/// as when a list's value is read before its link.
NOINLINE U64 delay_line(struct Machine* m, U64 asked_at) {
  NOT_NULL(m);
  const U64 cell = (m->next_cell - 1) * kCellSize;
  LOOP(U64 word = 0; word < kLineSize; word += 8) * ready_at(m, cell + word) = (U32)(asked_at + m->line_wait);
  m->line_wait = 0;
  return 0;
}

/// Makes later instructions wait for all earlier ones, since a core overlaps only a few hundred.
INLINE void end_overlap(struct Machine* m) { m->earliest = m->last_cycle; }
