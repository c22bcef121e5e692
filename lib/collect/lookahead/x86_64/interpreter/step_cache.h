#pragma once

// A cache of decoded instructions, kept between traces. A step that an earlier trace decoded, in any process, is reused
// only if the same bytes are at the same address, so it can never be stale. Consecutive instructions mostly have
// consecutive steps, and the oldest steps are evicted first.

#include "collect/lookahead/x86_64/interpreter/decode.h"

enum { kMaxPreparedSteps = 12, kMaxWindowOffset = kWindowSize - kMaxInstructionBytes - 1 };

INLINE U16* step_number_of(struct Machine* m, U64 ip) { return &m->step_numbers[within(ip ^ ip >> 13, kStepSlots)]; }
INLINE struct Step* step_at(struct Machine* m, U64 number) { return &m->steps[within(number, kStepCount)]; }

/// Zero if the step was decoded at that address.
INLINE U64 address_differs(const struct Step* s, U64 ip) { return (s->tag ^ ip) << (64 - kEpochShift); }

/// Zero if the step was decoded from the bytes that are now at `offset` in the window.
INLINE U64 is_outdated(const struct Machine* m, const struct Step* s, U64 offset) {
  return address_differs(s, m->window_start + offset) | (s->bytes ^ code_at(m, offset)) << spare_bits(s->length) |
         (s->reusable ^ 1U) | (m->window_size - offset - s->length) >> 63;
}

INLINE int may_jump(const struct Step* s) {
  const U64 jumps = 1 << kOpJumpIf | 1 << kOpJump | 1 << kOpCall | 1 << kOpReturn;
  return jumps >> (s->action.operation & 63) & 1;
}

/// Decodes into step `number`, if that is the next to be given out or is an outdated one for the same address.
NOINLINE U64 renew_step(struct Machine* m, U64 number, U64 offset) {
  NOT_NULL(m);
  struct Step* s = step_at(m, number);
  const U64 ip = m->window_start + offset;
  if ((number ^ m->next_step) % kStepCount == 0) {
    ++m->next_step;
  } else if (address_differs(s, ip)) {
    return kEndBuffersFull;
  }
  *step_number_of(m, ip) = (U16)number;
  s->tag = ip;
  const U64 end = decode(m, s, offset);
  if (end != kGoingOn) s->reusable = 0;
  return end;
}

/// Makes `likely_step` the step for `ip`. It also prepares the following steps, since another call would cost more.
NOINLINE U64 prepare_steps(struct Machine* m) {
  NOT_NULL(m);
  if (m->ip - m->window_start > kMaxWindowOffset) {
    const U64 end = fetch_code(m, m->ip);
    if (end != kGoingOn) return end;
  }
  if (address_differs(step_at(m, m->likely_step), m->ip)) m->likely_step = *step_number_of(m, m->ip);
  if (address_differs(step_at(m, m->likely_step), m->ip)) m->likely_step = m->next_step;
  U64 offset = m->ip - m->window_start;
  U64 past_jump = 0;
  LOOP(U64 count = 0; count < kMaxPreparedSteps; ++count) {
    struct Step* s = step_at(m, m->likely_step + count);
    if (is_outdated(m, s, offset)) {
      if (past_jump) break;
      const U64 end = renew_step(m, m->likely_step + count, offset);
      if (end != kGoingOn) return count == 0 ? end : kGoingOn;
    }
    s->tag = m->epoch | (m->window_start + offset);
    past_jump |= may_jump(s);
    offset += s->length;
    if ((kMaxWindowOffset - offset) >> 63) break;
  }
  return kGoingOn;
}
