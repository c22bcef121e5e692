#pragma once

#include "collect/lookahead/interpreter/timing.h"

/// When the step's memory operand would arrive from the nearest cache, or its address is known.
INLINE U64 time_memory(struct Machine* m, const struct Step* s) {
  const U64 address = later_of(*ready_at(m, s->base * 8ULL), *ready_at(m, s->index * 8ULL));
  const U64 arrival = later_of(address, m->earliest) + (s->action.access & kAccessRead) / kAccessRead * kLoadLatency;
  if (UNLIKELY(m->line_wait != 0)) delay_line(m, arrival);
  return arrival;
}

INLINE void time_step(struct Machine* m, const struct Step* s, U64 earliest) {
  const U64 operands = later_of(*ready_at(m, s->places[kLeft]), *ready_at(m, s->places[kRight]));
  const U64 done = later_of(operands, earliest) + (s->scale_and_latency >> 2);
  *ready_at(m, s->places[kTarget]) = (U32)done;
  m->last_cycle = later_of(m->last_cycle, done);
}
