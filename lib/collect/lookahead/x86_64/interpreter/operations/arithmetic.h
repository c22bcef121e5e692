#pragma once

// Shifts, products, quotients and exchanges.

#include "collect/lookahead/x86_64/interpreter/operations/flags.h"

INLINE U64 shift_count(const struct Step* s, U64 raw) { return raw & (s->action.size == 8 ? 63 : 31); }

/// A count of zero leaves the flags alone, and only a count of one defines overflow.
INLINE void put_shifted(struct Machine* m, const struct Step* s, U64 count, struct Value result, struct Value carry,
                        U64 overflowed) {
  if (count != 0) {
    const U64 unknown = all_if(result.unknown << spare_bits(s->action.size) | (carry.unknown & 1));
    put_flags(m, s, flags_of(result.bits, s->action.size) | (carry.bits & 1) | (overflowed & 1) * kOverflow,
              unknown | is_nonzero(count - 1) * kOverflow);
  }
  put_target(m, s, result);
}

INLINE U64 clobber_result(struct Machine* m, const struct Step* s) {
  put_result(m, s, (struct Value){0, ~0ULL}, 0);
  return kGoingOn;
}

INLINE U64 shift(struct Machine* m, const struct Step* s) {
  const struct Value raw = right_of(m, s);
  if (UNLIKELY(raw.unknown & 63)) return clobber_result(m, s);
  const U64 size = s->action.size;
  const U64 count = shift_count(s, raw.bits);
  const U64 top = size * 8 - 1;
  const U64 too_far = (top - count) >> 63;
  struct Value from = masked(left_of(m, s), mask_of(size));
  if (s->action.variant == kShiftLeft) {
    const U64 out = (top + 1 - count) & 63;
    const struct Value result = {from.bits << count, from.unknown << count};
    put_shifted(m, s, count, result, (struct Value){from.bits >> out, from.unknown >> out | too_far},
                (result.bits ^ from.bits) >> (top & 63));
    return kGoingOn;
  }
  const U64 out = (count - 1) & 63;
  struct Value result = {from.bits >> count, from.unknown >> count};
  if (s->action.variant == kShiftRightSigned) {
    result.bits = (U64)((S64)sign_extended(from.bits, size) >> count);
    result.unknown = (U64)((S64)sign_extended(from.unknown, size) >> count);
  }
  put_shifted(m, s, count, result, (struct Value){from.bits >> out, from.unknown >> out | too_far},
              (result.bits ^ from.bits) >> (top & 63));
  return kGoingOn;
}

NOINLINE U64 rotate(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  const struct Value raw = right_of(m, s);
  if (raw.unknown & 63) return clobber_result(m, s);
  const U64 width = s->action.size * 8ULL;
  const U64 count = shift_count(s, raw.bits);
  const U64 leftward = s->action.variant == kShiftLeft ? count : -count;
  const struct Value from = masked(left_of(m, s), mask_of(s->action.size));
  const struct Value result = {rotated_left(from.bits, leftward, width), rotated_left(from.unknown, leftward, width)};
  const U64 top = (width - 1) & 63;
  put_shifted(m, s, count, result,
              (struct Value){s->action.variant == kShiftLeft ? result.bits : result.bits >> top, 0},
              (result.bits ^ from.bits) >> top);
  return kGoingOn;
}

/// Shifts the target by right, filling from left.
NOINLINE U64 double_shift(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 mask = mask_of(s->action.size);
  const struct Value raw = right_of(m, s);
  const struct Value from = masked(value_at(m, s->places[kTarget]), mask);
  const struct Value fill = masked(left_of(m, s), mask);
  const U64 count = shift_count(s, raw.bits);
  const U64 width = s->action.size * 8ULL;
  if ((raw.unknown & 63) || from.unknown || fill.unknown || count >= width) return clobber_result(m, s);
  const U64 rest = (width - count) & 63;
  const int leftward = s->action.variant == kShiftLeft;
  const U64 result = leftward ? from.bits << count | fill.bits >> rest : from.bits >> count | fill.bits << rest;
  put_shifted(m, s, count, (struct Value){count == 0 ? from.bits : result, 0},
              (struct Value){from.bits >> (leftward ? rest : (count - 1) & 63), 0},
              (result ^ from.bits) >> ((width - 1) & 63));
  return kGoingOn;
}

INLINE U64 sign_fill(U64 value, U64 size) { return (U64)((S64)(value << spare_bits(size)) >> 63) & mask_of(size); }

/// The place of the upper half of a product or dividend: ah, or else rdx.
INLINE U64 upper_half_place(U64 size) { return size == 1 ? kPlaceRax + 1 : kPlaceRdx; }

/// kOpMultiply keeps the low half. kOpWideMultiply takes rax and leaves rdx:rax, or takes rdx and leaves target:left.
NOINLINE U64 multiply(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 size = s->action.size;
  const U64 variant = s->action.variant;
  const struct Value a = value_at(m, variant == kIntoOperands ? kPlaceRdx : s->places[kLeft]);
  const struct Value b = right_of(m, s);
  const U64 unknown = all_if((a.unknown | b.unknown) & mask_of(size));
  const struct Value low = {a.bits * b.bits, unknown};
  const struct Value high = {high_product(a.bits, b.bits, size, variant & kSigned), unknown};
  const U64 lost = high.bits ^ (sign_fill(low.bits, size) & -(variant & kSigned));
  put_flags(m, s, is_nonzero(lost) * (kCarry | kOverflow), unknown);
  if (s->action.operation == kOpMultiply) {
    put_target(m, s, low);
    return kGoingOn;
  }
  put_register(m, s->places[kLeft], size, low);
  put_register(m, variant == kIntoOperands ? s->places[kTarget] : upper_half_place(size), size, high);
  return kGoingOn;
}

INLINE U64 put_quotient(struct Machine* m, U64 size, U64 quotient, U64 remainder, U64 unknown) {
  put_register(m, kPlaceRax, size, (struct Value){quotient, unknown});
  put_register(m, upper_half_place(size), size, (struct Value){remainder, unknown});
  return kGoingOn;
}

/// A dividend of more than 64 bits gives unknown results.
NOINLINE U64 divide(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 size = s->action.size;
  const U64 is_signed = s->action.variant & kSigned;
  const struct Value low = masked(value_at(m, kPlaceRax), mask_of(size));
  const struct Value high = masked(value_at(m, upper_half_place(size)), mask_of(size));
  const struct Value by = masked(right_of(m, s), mask_of(size));
  put_flags(m, s, 0, ~0ULL);
  if (by.unknown == 0 && by.bits == 0) return kEndFault;
  if (low.unknown | high.unknown | by.unknown) return put_quotient(m, size, 0, 0, ~0ULL);
  if (!is_signed && high.bits >= by.bits) return kEndFault;
  U64 dividend = low.bits;
  if (size < 8) {
    dividend |= high.bits << (size * 8 & 63);
    dividend = choose(-is_signed, sign_extended(dividend, 2 * size), dividend);
  } else if (high.bits != (sign_fill(low.bits, 8) & -is_signed)) {
    return is_signed ? kEndUnsupported : put_quotient(m, size, 0, 0, ~0ULL);  // a signed one might fault
  }
  const U64 dividend_is_negative = is_signed & dividend >> 63;
  const U64 divisor_is_negative = is_signed & sign_fill(by.bits, size);
  const U64 negative = dividend_is_negative ^ divisor_is_negative;
  const U64 a = negated_if(dividend, dividend_is_negative);
  const U64 b = negated_if(by.bits, divisor_is_negative) & mask_of(size);
  if (is_signed && a / b > mask_of(size) / 2 + negative) return kEndFault;
  return put_quotient(m, size, negated_if(a / b, negative), negated_if(a % b, dividend_is_negative), 0);
}

/// Other threads are not modelled, so an atomic instruction is an ordinary one. Right is always a register.
NOINLINE U64 exchange(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  const struct Value left = left_of(m, s);
  const struct Value right = right_of(m, s);
  const U64 size = s->action.size;
  const struct Value none = {0, 0};
  if (s->action.operation != kOpCompareExchange) {
    put_register(m, s->places[kRight], size, left);
    put_target(m, s, s->action.operation == kOpExchange ? right : add_with_flags(m, s, left, right, kAddition, none));
    return kGoingOn;
  }
  const struct Value difference = add_with_flags(m, s, value_at(m, kPlaceRax), left, kSubtraction, none);
  if (difference.unknown) {
    put_masked(m, s->places[kTarget], mask_of(s->action.write_size), (struct Value){0, ~0ULL});
    put_word(m, kPlaceRax, (struct Value){0, ~0ULL});
  } else if (difference.bits == 0) {
    put_target(m, s, right);
  } else {
    put_register(m, kPlaceRax, size, left);
  }
  return kGoingOn;
}
