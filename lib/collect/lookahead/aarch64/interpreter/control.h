#pragma once

// Jumps, calls and returns.

#include "collect/lookahead/aarch64/interpreter/flags.h"
#include "collect/lookahead/aarch64/interpreter/signatures.h"
#include "collect/lookahead/interpreter/tracing.h"

INLINE U64 jump_by(struct Machine* m, U64 instructions) {
  return take_branch(m, m->trace.last, known(m->trace.last + instructions * kMaxInstructionBytes));
}

INLINE void link_return(struct Machine* m) { give(m, place_of_register(kLinkRegister), known(m->ip), 0); }

/// br, blr and ret, and their forms that authenticate the pointer.
INLINE U64 jump_to_register(struct Machine* m, U64 word) {
  const U64 operation = bits_of(word, 23, 21);
  if (operation > 2 || rm_of(word) != 31) return kEndUnsupported;
  const U64 authenticates = bit_of(word, 11);
  struct Value target = take_register(m, operation == 2 && authenticates ? kLinkRegister : rn_of(word));
  if (authenticates) target = without_signature(m, target);
  if (target.bits % kMaxInstructionBytes != 0 && target.unknown == 0) return kEndFault;
  if (operation == 1) link_return(m);
  return take_branch(m, m->trace.last, target);
}

/// b.cond, cbz, cbnz, tbz and tbnz.
NOINLINE U64 jump_if(struct Machine* m, U64 word) {
  NOT_NULL(m);
  struct Value holds;
  U64 distance = signed_bits_of(word, 23, 5);
  if (bit_of(word, 30)) {
    holds = condition_of(m, bits_of(word, 3, 0));
  } else {
    U64 tested = mask_of(size_of(word));
    if (bit_of(word, 25)) {
      tested = 1ULL << (bit_of(word, 31) << 5 | bits_of(word, 23, 19));
      distance = signed_bits_of(word, 18, 5);
    }
    holds = zero_test_of(masked(value_at(m, source_place(rd_of(word))), tested));
    holds.bits ^= bit_of(word, 24);
  }
  if (UNLIKELY(holds.unknown)) return kEndUnknownCondition;
  return holds.bits ? jump_by(m, distance) : kGoingOn;
}

NOINLINE U64 jump(struct Machine* m, U64 word) {
  NOT_NULL(m);
  if (bit_of(word, 30)) return jump_to_register(m, word);
  if (bit_of(word, 31)) link_return(m);
  return jump_by(m, signed_bits_of(word, 25, 0));
}
