#pragma once

// A cache of decoded instructions, kept between traces. A step that an earlier trace decoded, in any process, is reused
// only if the same bytes are at the same address, so it can never be stale. Consecutive instructions mostly have
// consecutive steps, and the oldest steps are evicted first.

#include "collect/lookahead/x86_64/interpreter/decode.h"

INLINE U16* step_number_of(struct Machine* m, U64 ip) {
  return &m->tables.step_numbers[within(ip ^ ip >> 15, kStepSlots)];
}
INLINE struct Step* step_at(struct Machine* m, U64 number) { return &m->tables.steps[within(number, kStepCount)]; }

/// Called once a trace, so that every step has lost its epoch before that number is used again. Visiting all the steps
/// when the epoch wraps around would take most of that tick's time.
INLINE void forget_some_epochs(struct Machine* m) {
  enum { kStepsPerTrace = 2 * kStepCount >> (64 - kEpochShift) };
  const U64 first = (m->epoch >> kEpochShift) * kStepsPerTrace;
  for (U64 index = 0; index < kStepsPerTrace; ++index) step_at(m, first + index)->tag &= (1ULL << kEpochShift) - 1;
}

/// Zero if the step was decoded at that address.
INLINE U64 address_differs(const struct Step* s, U64 ip) { return (s->tag ^ ip) << (64 - kEpochShift); }

/// Zero if the step was decoded from the bytes that are now at `ip`, provided that their chunk has been copied.
INLINE U64 is_outdated(struct Machine* m, const struct Step* s, U64 ip) {
  return address_differs(s, ip) | (s->bytes ^ code_at(m, code_offset(ip))) << spare_bits(s->length) |
         (s->reusable ^ 1U);
}

/// Decodes into `likely_step` if that has the same address, and otherwise makes the oldest step the likely one.
NOINLINE U64 renew_step(struct Machine* m) {
  NOT_NULL(m);
  const U64 ip = m->ip;
  if (address_differs(step_at(m, m->cpu.likely_step), ip)) m->cpu.likely_step = m->cpu.next_step++;
  *step_number_of(m, ip) = (U16)m->cpu.likely_step;
  struct Step* s = step_at(m, m->cpu.likely_step);
  s->tag = ip;
  const U64 end = decode(m, s);
  // The length of an unsupported instruction is not known, so its bytes cannot be checked.
  if (end != kGoingOn || s->action.operation == kOpUnsupported) s->reusable = 0;
  return end;
}

/// Adds the overlap to the last chunk of a page, for an instruction at `ip` that runs on into the next.
NOINLINE U64 fetch_overlap(struct Machine* m, U64 ip) {
  NOT_NULL(m);
  return read_code(m, code_offset(ip) + rest_of_page(ip), kChunkOverlap, ip + rest_of_page(ip));
}

/// Decodes an instruction that may run on into the next page. One that does is never reused, since `is_outdated` does
/// not read that page.
INLINE U64 renew_step_at_end_of_page(struct Machine* m) {
  const U64 overlap_end = fetch_overlap(m, m->ip);
  const U64 end = renew_step(m);
  struct Step* s = step_at(m, m->cpu.likely_step);
  if (end != kGoingOn || s->length <= rest_of_page(m->ip)) return end;
  s->reusable = 0;
  return overlap_end;
}

/// Makes `likely_step` a step for the code that is now at `ip`.
NOINLINE U64 prepare_step(struct Machine* m) {
  NOT_NULL(m);
  if (lacks_chunk(m, m->ip)) {
    const U64 end = fetch_chunk(m, m->ip);
    if (end != kGoingOn || !is_outdated(m, step_at(m, m->cpu.likely_step), m->ip)) return end;
  }
  return UNLIKELY(rest_of_page(m->ip) < kMaxInstructionBytes) ? renew_step_at_end_of_page(m) : renew_step(m);
}

/// Whether the likely step is the one for `ip`, and this trace has checked it already.
INLINE int has_step(struct Machine* m) { return step_at(m, m->cpu.likely_step)->tag == (m->epoch | m->ip); }

/// Makes `has_step` true. It makes no call if the step is cached and its chunk has been copied.
INLINE U64 find_step(struct Machine* m) {
  if (address_differs(step_at(m, m->cpu.likely_step), m->ip)) {
    m->cpu.likely_step = *step_number_of(m, m->ip);
    if (has_step(m)) return kGoingOn;
  }
  RELOAD();
  if (UNLIKELY(lacks_chunk(m, m->ip) | is_outdated(m, step_at(m, m->cpu.likely_step), m->ip))) {
    const U64 end = prepare_step(m);
    if (UNLIKELY(end != kGoingOn)) return end;
  }
  RELOAD();
  step_at(m, m->cpu.likely_step)->tag = m->epoch | m->ip;
  return kGoingOn;
}
