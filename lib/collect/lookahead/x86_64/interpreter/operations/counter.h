#pragma once

// rdtsc and rdtscp. The trace's clock starts at the time of the tick, and runs about as fast as the thread would.

#include "collect/lookahead/x86_64/interpreter/operands.h"

enum { kCyclesPerReading = 32, kStepsPerCycle = 2, kLastByteOfRdtscp = 0xf9 };

NOINLINE U64 read_counter(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  if (s->action.variant == kCounterAndCpu) {
    if ((U8)s->immediate != kLastByteOfRdtscp) return kEndUnsupported;
    put_register(m, kPlaceRcx, 4, (struct Value){0, ~0ULL});
  }
  const U64 known = all_if(m->cycle_counter);
  m->cycle_counter += kCyclesPerReading & known;
  const U64 counter = m->cycle_counter + m->trace.steps / kStepsPerCycle;
  put_register(m, kPlaceRax, 4, (struct Value){counter, ~known});
  put_register(m, kPlaceRdx, 4, (struct Value){counter >> 32, ~known});
  return kGoingOn;
}
