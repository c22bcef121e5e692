#pragma once

// Instructions that test, count and rearrange bits, in general and mask registers.

#include "collect/lookahead/interpreter/memory.h"
#include "collect/lookahead/x86_64/interpreter/operands.h"
#include "collect/lookahead/x86_64/interpreter/operations/arithmetic.h"

/// A bit number in a register can reach far beyond a memory operand, so this computes the address from kPlaceAddress.
NOINLINE U64 test_bit(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 size = s->action.size;
  const struct Value number = masked(right_of(m, s), mask_of(size));
  U64 place = s->places[kLeft];
  if (s->action.access == kAccessAddress) {
    struct Value address = value_at(m, kPlaceAddress);
    address.bits += (U64)((S64)sign_extended(number.bits, size) >> 3) & -size;
    address.unknown |= number.unknown;
    place = locate_slowly(m, address.bits, address.unknown, size,
                          s->action.variant == kBitKeep ? kAccessRead : kAccessWrite);
    if (!is_place(place)) return place;
  }
  struct Value value = value_at(m, place);
  const U64 bit = 1ULL << (number.bits & (size * 8 - 1) & 63);
  put_flags(m, s, is_nonzero(value.bits & bit), all_if(number.unknown | (value.unknown & bit)));
  if (s->action.variant == kBitKeep) return kGoingOn;
  value.bits =
      s->action.variant == kBitFlip ? value.bits ^ bit : choose(bit, -(U64)(s->action.variant == kBitSet), value.bits);
  value.unknown |= all_if(number.unknown);
  put_masked(m, place, mask_of(s->action.write_size), masked(value, mask_of(size)));
  return kGoingOn;
}

NOINLINE U64 crc32_of_byte(U64 crc) {
  for (int bit = 0; bit < 8; ++bit) {
    U64 low = crc & 1;
    OPAQUE(low);
    crc = crc >> 1 ^ (0x82f63b78 & -low);
  }
  return crc;
}

INLINE U64 crc32_of(U64 crc, U64 data, U64 size) {
  crc = (crc & 0xffffffff) ^ data;
  LOOP(U64 byte = 0; byte < 8 && byte < size; ++byte) crc = crc32_of_byte(crc);
  return crc;
}

INLINE U64 low_bits(U64 count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

INLINE U64 put_bits(struct Machine* m, const struct Step* s, U64 result, U64 carry) {
  put_result(m, s, (struct Value){result, 0}, carry);
  return kGoingOn;
}

/// For instructions whose flags do not describe their result.
INLINE U64 put_bits_and_flags(struct Machine* m, const struct Step* s, U64 result, U64 zero, U64 carry) {
  put_flags(m, s, is_zero(zero) * kZero | is_zero(carry) | kParityClear, 0);
  put_target(m, s, (struct Value){result, 0});
  return kGoingOn;
}

NOINLINE U64 compute_bits(struct Machine* m, const struct Step* s) {
  NOT_NULL(m);
  NOT_NULL(s);
  const U64 mask = mask_of(s->action.size);
  const U64 width = s->action.size * 8ULL;
  const struct Value left = masked(left_of(m, s), mask);
  const struct Value right = masked(right_of(m, s), mask_of(s->action.source_size));
  const U64 a = left.bits;
  const U64 b = right.bits;
  const U64 variant = s->action.variant;
  const int scans_nothing = b == 0 && (variant == kScanForward || variant == kScanReverse);
  if (left.unknown || right.unknown) {
    put_flags(m, s, 0, ~0ULL);
    put_masked(m, s->places[kTarget], mask_of(s->action.write_size), (struct Value){0, ~0ULL});
    return kGoingOn;
  }
  if (scans_nothing) {
    put_flags(m, s, kZero, 0);
    put_masked(m, s->places[kTarget], mask_of(s->action.write_size), (struct Value){0, ~0ULL});
    return kGoingOn;
  }
  switch (variant) {
    case kSwapBytes:
      return put_bits(m, s, __builtin_bswap64(b) >> spare_bits(s->action.size), 0);
    case kScanForward:
      return put_bits_and_flags(m, s, trailing_zeros(b), 1, 1);
    case kScanReverse:
      return put_bits_and_flags(m, s, bit_length(b) - 1, 1, 1);
    case kTrailingZeros:
      return put_bits(m, s, trailing_zeros(b | ~mask), is_zero(b));
    case kLeadingZeros:
      return put_bits(m, s, width - bit_length(b), is_zero(b));
    case kCountOnes:
      return put_bits_and_flags(m, s, count_ones(b), b, 1);
    case kAndNot:
      return put_bits(m, s, ~a & b, 0);
    case kClearLowest:
      return put_bits(m, s, b & (b - 1), is_zero(b));
    case kIsolateLowest:
      return put_bits(m, s, b & -b, is_nonzero(b));
    case kMaskToLowest:
      return put_bits(m, s, b ^ (b - 1), is_zero(b));
    case kClearHigh:
      return put_bits(m, s, a & low_bits(b & 0xff), (b & 0xff) >= width);
    case kExtractField:
      return put_bits(m, s, (a & ~low_bits(b & 0xff)) >> (b & 63) & low_bits(b >> 8 & 0xff), 0);
    case kCrc32:
      return put_bits(m, s, crc32_of(a, b, s->action.source_size), 0);
    case kMaskXnor:
      return put_bits(m, s, ~(a ^ b), 0);
    case kMaskUnpack:
      return put_bits(m, s, a << (width / 2 & 63) | (b & mask >> (width / 2 & 63)), 0);
    case kMaskOrTest:
      return put_bits_and_flags(m, s, 0, a | b, (a | b) ^ mask);
    default:
      return put_bits_and_flags(m, s, 0, a & b, ~a & b);
  }
}
