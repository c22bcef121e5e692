#pragma once

// The interpreter: `begin_trace`, then `step` until it returns a TraceEnd. A value that cannot be known is marked, and
// the trace ends when a jump or a store's address depends on one.

#include "collect/lookahead/interpreter/tracing.h"
#include "collect/lookahead/x86_64/interpreter/operations/counter.h"
#include "collect/lookahead/x86_64/interpreter/operations/repeat.h"
#include "collect/lookahead/x86_64/interpreter/operations/vector.h"
#include "collect/lookahead/x86_64/interpreter/step_cache.h"
#include "collect/lookahead/x86_64/interpreter/timing.h"

/// `m` starts as zeros. The caller sets the general registers with `put_word`, and may set `cycle_counter`.
INLINE void begin_trace(struct Machine* m, struct Start start) {
  reset_machine(m, start.ip);
  forget_some_epochs(m);
  mark_unknown(m, kPlaceMasks);
  m->cpu.dirty_uppers = 0xffff;
  m->flags = (start.rflags & 1) * kCarry | (start.rflags >> 6 & 1) * kZero | (start.rflags >> 7 & 1) * kSign |
             (start.rflags >> 11 & 1) * kOverflow | (~start.rflags >> 2 & 1) * kParityClear;
  m->cpu.direction_flag = start.rflags >> 10 & 1;
  m->cpu.fs_base = start.fs_base;
  m->cpu.has_shadow_stack = start.has_shadow_stack;
}

INLINE U64 branch(struct Machine* m, const struct Step* s, struct Value target) {
  const U64 end = take_branch(m, m->ip - s->length, target);
  if (UNLIKELY(end != kGoingOn)) return end;
  m->cpu.likely_step = *step_number_of(m, target.bits);
  return kGoingOn;
}

INLINE U64 leave(struct Machine* m) {
  const struct Value frame = value_at(m, kPlaceRbp);
  const U64 place = locate_slowly(m, frame.bits, frame.unknown, 8, kAccessRead);
  if (UNLIKELY(!is_place(place))) return place;
  put_word(m, kPlaceRsp, plus(frame, 8));
  put_word(m, kPlaceRbp, value_at(m, place));
  return kGoingOn;
}

NOINLINE U64 execute_uncommon(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 operation = s->action.operation;
  if (operation >= kOpSystemCall) return operation == kOpSystemCall ? kEndSystemCall : kEndUnsupported;
  switch (operation) {
    case kOpMultiply:
    case kOpWideMultiply:
      return multiply(m, s);
    case kOpAddWithCarry: {
      const struct Value carry = {m->flags & kCarry, m->unknown_flags & kCarry};
      put_target(m, s, add_with_flags(m, s, left_of(m, s), right_of(m, s), s->action.variant, carry));
      return kGoingOn;
    }
    case kOpRotate:
      return rotate(m, s);
    case kOpDoubleShift:
      return double_shift(m, s);
    case kOpSignFill: {
      const struct Value from = right_of(m, s);
      put_target(m, s, (struct Value){sign_fill(from.bits, s->action.size), sign_fill(from.unknown, s->action.size)});
      return kGoingOn;
    }
    case kOpExchange:
    case kOpExchangeAdd:
    case kOpCompareExchange:
      ++m->trace.slow_operations;
      return exchange(m, s);
    case kOpDivide:
      ++m->trace.slow_operations;
      return divide(m, s);
    case kOpBitTest:
      return test_bit(m, s);
    case kOpBits:
      return compute_bits(m, s);
    case kOpLeave:
      return leave(m);
    case kOpJumpIfNoCount:
      if (value_at(m, kPlaceRcx).unknown) return kEndUnknownCondition;
      return value_at(m, kPlaceRcx).bits == 0 ? branch(m, s, right_of(m, s)) : kGoingOn;
    case kOpReadShadowStack:
      return m->cpu.has_shadow_stack ? kEndUnsupported : kGoingOn;
    case kOpReadCounter:
      return read_counter(m, s);
    case kOpClobber:
      return clobber(m, s);
    default:
      return step_string(m, s);
  }
}

/// Push, call, pop and return share one path, which the CPU cannot mispredict and the verifier checks only once. It
/// leaves in kPlaceResult where a call or a return goes.
INLINE U64 use_stack(struct Machine* m, const struct Step* s, U64 operation) {
  U64 pushes = (U64)((S64)(operation - kOpPop) >> 63);
  OPAQUE(pushes);
  const struct Value top = value_at(m, kPlaceRsp);
  const U64 address = top.bits - (pushes & 8);
  put_word(m, kPlaceResult, right_of(m, s));  // `locate` may reuse the place of a memory operand
  const U64 place = locate(m, (struct Value){address, top.unknown}, 8, kAccessRead + (pushes & 1));
  if (UNLIKELY(!is_place(place))) return place;
  put_word(m, kPlaceRsp, plus((struct Value){address, top.unknown}, (8 + (s->immediate & 0xffff)) & ~pushes));
  *word_at(m, kPlaceImmediate) = m->ip;  // the return address
  const U64 pushed = choose(all_if(operation ^ kOpCall), kPlaceResult, kPlaceImmediate);
  const U64 popped = choose(all_if(operation ^ kOpReturn), s->places[kTarget], kPlaceResult);
  put_word(m, choose(pushes, place, popped), value_at(m, choose(pushes, pushed, place)));
  return kGoingOn;
}

INLINE U64 execute_stack_or_jump(struct Machine* m, const struct Step* s, U64 operation) {
  U64 target = s->places[kRight];
  if (operation != kOpJump) {
    const U64 end = use_stack(m, s, operation);
    const U64 without_jump = 1 << kOpPush | 1 << kOpPop;  // one test instead of two
    if (end != kGoingOn || (without_jump >> s->action.operation % 64 & 1)) return end;
    target = kPlaceResult;
  }
  return branch(m, s, value_at(m, target));
}

INLINE void execute_conditional(struct Machine* m, const struct Step* s) {
  const U64 undecided = all_if(m->unknown_flags & s->action.tested_flags);
  const U64 holds = condition_holds(m, s);
  if (s->action.operation == kOpSetIf) {
    put_target(m, s, (struct Value){holds, undecided & 1});
    return;
  }
  struct Value chosen = value_at(m, s->places[within(kLeft + holds, kSlotCount)]);
  chosen.unknown |= undecided;
  put_target(m, s, chosen);
}

INLINE void execute_logic(struct Machine* m, const struct Step* s, U64 operation) {
  const struct Value a = left_of(m, s);
  const struct Value b = right_of(m, s);
  // Where one side is known to decide a bit, the other need not be known.
  struct Value result = {a.bits & b.bits, (a.unknown | b.unknown) & (a.bits | a.unknown) & (b.bits | b.unknown)};
  if (operation == kOpOrXor) {
    const U64 is_or = s->action.variant - 1ULL;
    result.bits = (a.bits ^ b.bits) | (result.bits & is_or);
    result.unknown = (a.unknown | b.unknown) & ~(((a.bits & ~a.unknown) | (b.bits & ~b.unknown)) & is_or);
  }
  put_result(m, s, result, 0);
}

/// Expects `m->ip` to be at the next instruction. BPF has no jump tables, so the commonest operations are tested first.
INLINE U64 execute(struct Machine* m, const struct Step* s) {
  U64 operation = s->action.operation;
  if (operation == kOpMove) {
    put_target(m, s, masked(right_of(m, s), mask_of(s->action.source_size)));
    return kGoingOn;
  }
  OPAQUE(operation);
  if (operation == kOpJumpIf) {
    if (UNLIKELY(condition_is_unknown(m, s))) return kEndUnknownCondition;
    return condition_holds(m, s) ? branch(m, s, (struct Value){s->immediate, 0}) : kGoingOn;
  }
  OPAQUE(operation);
  if (operation == kOpAdd) {
    put_target(m, s, add_with_flags(m, s, left_of(m, s), right_of(m, s), s->action.variant, (struct Value){0, 0}));
  } else if (operation <= kOpOrXor) {
    execute_logic(m, s, operation);
  } else if (operation <= kOpJump) {
    return execute_stack_or_jump(m, s, operation);
  } else if (operation == kOpSignExtend) {
    const struct Value from = right_of(m, s);
    const U64 size = s->action.source_size;
    put_target(m, s, (struct Value){sign_extended(from.bits, size), sign_extended(from.unknown, size)});
  } else if (operation == kOpShift) {
    return shift(m, s);
  } else if (operation <= kOpMoveIf) {
    execute_conditional(m, s);
  } else {
    return operation >= kOpVectorMove && operation < kOpSystemCall ? execute_vector(m, s) : execute_uncommon(m, s);
  }
  return kGoingOn;
}

/// Points the step's memory operands at their place.
INLINE U64 resolve_memory(struct Machine* m, struct Step* s) {
  const struct Value base = value_at(m, s->base * 8ULL);
  const struct Value index = value_at(m, s->index * 8ULL);
  const struct Value address = {base.bits + (index.bits << (s->scale_and_latency & 3)) + s->displacement,
                                base.unknown | index.unknown};
  U64 place = kPlaceAddress;
  if (s->action.access == kAccessAddress) {
    put_word(m, place, plus(address, 0));
  } else {
    place = locate(m, address, s->action.memory_size, s->action.access);
    if (UNLIKELY(!is_place(place))) return place;
  }
  s->places[within(s->memory_slots[0], kSlotCount)] = (U16)place;
  s->places[within(s->memory_slots[1], kSlotCount)] = (U16)place;
  return kGoingOn;
}

/// After a TraceEnd, `m->trace.last` is the instruction at which the trace stopped.
INLINE U64 step(struct Machine* m) {
  m->trace.last = m->ip;
  struct Step* s = step_at(m, m->cpu.likely_step);
  if (!has_step(m)) {
    RELOAD();
    const U64 end = find_step(m);
    if (UNLIKELY(end != kGoingOn)) return end;
    RELOAD();
    s = step_at(m, m->cpu.likely_step);
  }
  ++m->cpu.likely_step;
  m->ip += s->length;
  RELOAD();
  *word_at(m, kPlaceImmediate) = s->immediate;
  U64 earliest = m->earliest;
  if (s->action.access != kAccessNone) {
    const U64 end = resolve_memory(m, s);
    if (UNLIKELY(end != kGoingOn)) return end;
    earliest = time_memory(m, s);
  }
  time_step(m, s, earliest);
  RELOAD();
  const U64 end = execute(m, s);
  if (UNLIKELY(m->split_size != 0)) finish_split_store(m);
  return end;
}
