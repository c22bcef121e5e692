#pragma once

// How long the thread must wait for results that depend on each other, as on a core of endless width. Each word of the
// arena has the cycle at which it is ready. The count of cycles runs on from trace to trace, so nothing is ever
// cleared.

#include "collect/lookahead/x86_64/interpreter/machine.h"

enum { kLoadLatency = 4 };

INLINE U64 later_of(U64 first, U64 second) {
  S64 behind = (S64)(first - second) >> 63;
  OPAQUE(behind);
  return choose((U64)behind, second, first);
}

INLINE U64* ready_at(struct Machine* m, U64 place) {
  return &m->ready[within(place / kCellSize * 8 | place / 8 % 8, kArenaSize / 16)];
}

/// When the step's memory operand has arrived, or its address is known.
INLINE U64 time_memory(struct Machine* m, const struct Step* s) {
  const U64 address = later_of(*ready_at(m, s->base * 8ULL), *ready_at(m, s->index * 8ULL));
  const U64 wait = (s->action.access & kAccessRead) / kAccessRead * kLoadLatency + m->line_wait;
  m->line_wait = 0;
  return later_of(address, m->earliest) + wait;
}

INLINE void time_step(struct Machine* m, const struct Step* s, U64 earliest) {
  const U64 operands = later_of(*ready_at(m, s->places[kLeft]), *ready_at(m, s->places[kRight]));
  const U64 done = later_of(operands, earliest) + (s->scale_and_latency >> 2);
  *ready_at(m, s->places[kTarget]) = done;
  m->latest = later_of(m->latest, done);
}

/// A core overlaps only a few hundred instructions. Those from here on wait for all before them.
INLINE void end_overlap(struct Machine* m) { m->earliest = m->latest; }
