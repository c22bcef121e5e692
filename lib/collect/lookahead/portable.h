#pragma once

// Helpers for an interpreter that is compiled both natively and to BPF. The kernel's verifier must see that every index
// is in bounds, and a mispredicted jump costs as much as a whole step. So values are masked and selected by arithmetic.

#include <linux/types.h>

// NOLINTBEGIN(modernize-*): the translator reads this C as C++

typedef __u8 U8;
typedef __u16 U16;
typedef __u32 U32;
typedef __u64 U64;
typedef __s8 S8;
typedef __s32 S32;
typedef __s64 S64;

#define INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/// Hides a value from the optimiser, which would drop a mask that the verifier needs, or turn arithmetic into a jump.
#define OPAQUE(variable) __asm__("" : "+r"(variable))
/// Makes the compiler load values again. Keeping them would push more important ones out of BPF's ten registers.
#define RELOAD() __asm__ volatile("" ::: "memory")

#ifdef __bpf__
/// The verifier checks a global function once, however many paths call it, but takes its pointers to be possibly null.
/// It allows calls eight deep, with 512 bytes of stack for them all. Common paths avoid calls: where the kernel guards
/// against Retbleed or SRSO, each return costs as much as a step.
#define NOINLINE __attribute__((noinline))
#define NOT_NULL(pointer) \
  if (!(pointer)) return 0
#define LOOP _Pragma("nounroll") for
/// If it knew that these are unaligned, the compiler would load byte by byte. The verifier requires no alignment on
/// machines with efficient unaligned access.
typedef U64 __attribute__((may_alias)) UnalignedU64;
#else
#define NOINLINE static
#define NOT_NULL(pointer) (void)0
#define LOOP for
typedef U64 __attribute__((aligned(1), may_alias)) UnalignedU64;
#endif

/// `index` modulo `limit`, a power of two.
INLINE U64 within(U64 index, U64 limit) {
  if (!__builtin_constant_p(index)) OPAQUE(index);
  return index & (limit - 1);
}

INLINE U64 is_nonzero(U64 value) {
  U64 negated = -value;
  OPAQUE(negated);
  return (value | negated) >> 63;
}
INLINE U64 is_zero(U64 value) { return is_nonzero(value) ^ 1; }
/// All ones if any bit is set.
INLINE U64 all_if(U64 value) { return -is_nonzero(value); }
/// Selects each bit from one of two words.
INLINE U64 choose(U64 mask, U64 if_set, U64 if_clear) { return if_clear ^ ((if_set ^ if_clear) & mask); }

/// The bits of a word that a value of 1 to 8 bytes leaves unused.
INLINE U64 spare_bits(U64 size) { return -(size * 8) & 63; }
INLINE U64 mask_of(U64 size) { return ~0ULL >> spare_bits(size); }
INLINE U64 sign_extended(U64 value, U64 size) { return (U64)((S64)(value << spare_bits(size)) >> spare_bits(size)); }

// BPF has no instructions for these.
INLINE U64 ones_in_bytes(U64 value) {
  value -= value >> 1 & 0x5555555555555555;
  value = (value & 0x3333333333333333) + (value >> 2 & 0x3333333333333333);
  return (value + (value >> 4)) & 0x0f0f0f0f0f0f0f0f;
}
INLINE U64 count_ones(U64 value) { return ones_in_bytes(value) * 0x0101010101010101 >> 56; }
/// 64 for zero.
INLINE U64 trailing_zeros(U64 value) { return count_ones(~value & (value - 1)); }
INLINE U64 bit_length(U64 value) {
  value |= value >> 1;
  value |= value >> 2;
  value |= value >> 4;
  value |= value >> 8;
  value |= value >> 16;
  return count_ones(value | value >> 32);
}

INLINE U64 rotated_left(U64 value, U64 count, U64 width) {
  return value << (count & (width - 1) & 63) | value >> (-count & (width - 1) & 63);
}

INLINE U64 high_word_of_product(U64 a, U64 b) {
  const U64 low = 0xffffffff;
  const U64 middle = (a >> 32) * (b & low) + ((a & low) * (b & low) >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) + (((a & low) * (b >> 32) + (middle & low)) >> 32);
}

INLINE U64 high_product(U64 a, U64 b, U64 size, U64 is_signed) {
  if (size < 8) {
    const U64 product =
        is_signed ? sign_extended(a, size) * sign_extended(b, size) : (a & mask_of(size)) * (b & mask_of(size));
    return product >> (size * 8 & 63) & mask_of(size);
  }
  return high_word_of_product(a, b) - ((((U64)((S64)a >> 63) & b) + ((U64)((S64)b >> 63) & a)) & all_if(is_signed));
}

INLINE U64 negated_if(U64 value, U64 negative) { return (value ^ -negative) + negative; }

// NOLINTEND(modernize-*)
