#pragma once

// Floating-point instructions: scalar, and packed in 128 bits. Wider ones would make a step too slow.

#include "collect/lookahead/interpreter/float_fused.h"
#include "collect/lookahead/x86_64/interpreter/operations/arithmetic.h"
#include "collect/lookahead/x86_64/interpreter/operations/permute.h"

/// Converts to an integer. A value that is out of range, or a NaN, gives the most negative integer.
NOINLINE U64 float_truncated(U64 bits, U64 size, U64 integer_size) {
  const struct Unpacked number = unpack(bits, size);
  const S64 length = 64 + number.exponent;
  if (length >= (S64)integer_size * 8) return mask_of(integer_size) / 2 + 1;
  if (length <= 0) return 0;
  return negated_if(number.significand >> (-number.exponent & 63), number.negative) & mask_of(integer_size);
}

/// The result of an operation on one or two numbers that is not a comparison. For one number, `left` is zero.
INLINE U64 float_result(const struct Step* s, U64 left, U64 right) {
  const U64 size = s->action.lane_size;
  const U64 source_size = s->action.source_size;
  const U64 variant = s->action.variant;
  if (variant == kFloatToInteger) return float_truncated(right, source_size, size);
  struct Unpacked unrounded;
  if (variant == kFloatFromInteger) {
    const U64 number = sign_extended(right, source_size);
    unrounded = (struct Unpacked){number >> 63, negated_if(number, number >> 63), 0};
  } else if (!(is_zero_or_normal(left, size) & is_zero_or_normal(right, source_size))) {
    return NO_RESULT;
  } else if (variant <= kFloatSubtract) {
    unrounded = unrounded_sum(left, right ^ is_zero(variant ^ kFloatSubtract) << 63 >> spare_bits(size), size);
  } else if (variant == kFloatMultiply) {
    unrounded = unrounded_product(left, right, size);
  } else if (variant == kFloatResize) {
    unrounded = unpack(right, source_size);
  } else if (variant == kFloatRound) {
    return float_rounded(right, size, s->immediate & kCurrentRoundingMode ? kToNearest : s->immediate & 3);
  } else {
    return variant == kFloatRoot ? float_root(right, size) : float_quotient(left, right, size);
  }
  return nearest_float(unrounded, size);
}

INLINE struct Value lane_in_slot(struct Machine* m, const struct Step* s, U64 slot, U64 offset) {
  return masked(value_at(m, s->places[within(slot, kSlotCount)] + offset), mask_of(s->action.lane_size));
}

INLINE U64 fused_result(struct Machine* m, const struct Step* s, U64 offset) {
  const U64 size = s->action.lane_size;
  const U64 detail = s->action.detail;
  const U64 addend_slot = detail & kAddendSlotMask;
  const struct Value a = lane_in_slot(m, s, is_zero(addend_slot ^ kTarget) * kLeft, offset);
  const struct Value b = lane_in_slot(m, s, kRight - is_zero(addend_slot ^ kRight), offset);
  const struct Value c = lane_in_slot(m, s, addend_slot, offset);
  if (a.unknown | b.unknown | c.unknown) return NO_RESULT;
  if (!(is_zero_or_normal(a.bits, size) & is_zero_or_normal(b.bits, size) & is_zero_or_normal(c.bits, size)))
    return NO_RESULT;
  const U64 sign = mask_of(size) / 2 + 1;
  return float_fused(a.bits ^ (sign & all_if(detail & kNegatesProduct)), b.bits,
                     c.bits ^ (sign & all_if(detail & kNegatesAddend)), size);
}

NOINLINE U64 compute_fused_lane(struct Machine* m, const struct Step* s, U64 offset) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 result = fused_result(m, s, offset);
  put_masked(m, kPlaceResult + offset, mask_of(s->action.lane_size),
             (struct Value){result, -is_zero(result ^ NO_RESULT)});
  return 0;
}

NOINLINE U64 compute_plain_lane(struct Machine* m, const struct Step* s, U64 offset) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 mask = mask_of(s->action.lane_size);
  const U64 variant = s->action.variant;
  const struct Value left = masked(value_at(m, s->places[kLeft] + offset), variant >= kFloatFromInteger ? 0 : mask);
  // A conversion to narrower lanes leaves zeros in the upper half.
  const U64 from = offset * s->action.source_size >> (2 + s->action.lane_size / 8);
  const struct Value right =
      masked(value_at(m, from < kBlockSize ? s->places[kRight] + from : kPlaceZero), mask_of(s->action.source_size));
  put_masked(m, kPlaceResult + offset, mask, (struct Value){0, ~0ULL});
  if (left.unknown || right.unknown) return 0;
  U64 result = 0;
  if (variant < kFloatMinimum || variant > kFloatPredicate) {
    result = float_result(s, left.bits, right.bits);
    if (result == NO_RESULT) return 0;
  } else {
    const U64 order = order_of(left.bits, right.bits, s->action.lane_size);
    if (order == kOrderUnknown || (order == kOrderNone && variant != kFloatPredicate)) return 0;
    // A nibble for each of the first eight predicates, with a bit for each Order. The next eight differ on kOrderNone.
    const U64 orders = (0x7ced8312U >> (s->immediate & 7) * 4) ^ (s->immediate & s->action.detail & 8);
    const U64 keeps_left = variant == kFloatMinimum ? kOrderLess : kOrderGreater;
    result = order == keeps_left ? left.bits : right.bits;
    if (variant == kFloatPredicate) result = -(orders >> (order & 3) & 1);
  }
  put_masked(m, kPlaceResult + offset, mask, (struct Value){result, 0});
  return 0;
}

/// Computes the lane at `offset` into kPlaceResult.
INLINE U64 compute_float(struct Machine* m, const struct Step* s, U64 offset) {
  return s->action.variant == kFloatFused ? compute_fused_lane(m, s, offset) : compute_plain_lane(m, s, offset);
}

NOINLINE U64 compare_scalars(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  const struct Value left = left_of(m, s);
  const struct Value right = right_of(m, s);
  const U64 size = s->action.lane_size;
  const U64 order =
      (left.unknown | right.unknown) & mask_of(size) ? kOrderUnknown : order_of(left.bits, right.bits, size);
  const U64 flags = is_zero(order ^ kOrderLess) * kCarry | is_zero(order ^ kOrderEqual) * kZero | kParityClear;
  put_flags(m, s, order == kOrderNone ? kCarry | kZero : flags, all_if(order & kOrderUnknown));
  return kGoingOn;
}

NOINLINE U64 truncate_scalar(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 source_size = s->action.source_size;
  const struct Value from = masked(right_of(m, s), mask_of(source_size));
  put_target(m, s, (struct Value){float_truncated(from.bits, source_size, s->action.size), all_if(from.unknown)});
  return kGoingOn;
}
