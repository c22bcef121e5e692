#pragma once

// Pointer authentication. The keys are secret, so a signature is unknown. It is taken to be right, since a thread that
// finds a wrong one dies. The same holds on a CPU that lacks the feature, where a pointer has zeros in those bits.

#include "collect/lookahead/aarch64/interpreter/registers.h"

INLINE struct Value without_signature(const struct Machine* m, struct Value pointer) {
  return masked(pointer, ~m->cpu.signature_bits);
}

INLINE U64 sign_or_authenticate(struct Machine* m, U64 number, U64 signs) {
  struct Value pointer = without_signature(m, take_register(m, number));
  pointer.unknown |= m->cpu.signature_bits & -signs;
  return give(m, target_place(number), pointer, kSimpleLatency);
}
