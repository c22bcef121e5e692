#pragma once

// The interpreter: `begin_trace`, then `step` until it returns a TraceEnd. A value that cannot be known is marked, and
// the trace ends when a jump or a store's address depends on one. It does not look for all the encodings that no CPU
// has: a thread that meets one gets a signal instead.

#include "collect/lookahead/aarch64/interpreter/atomics.h"
#include "collect/lookahead/aarch64/interpreter/control.h"
#include "collect/lookahead/aarch64/interpreter/neon.h"
#include "collect/lookahead/aarch64/interpreter/structures.h"
#include "collect/lookahead/aarch64/interpreter/sve.h"
#include "collect/lookahead/aarch64/interpreter/system.h"
#include "collect/lookahead/interpreter/code.h"

/// `m` starts as zeros. The caller sets the general registers with `put_word`, and may set `cycle_counter`.
INLINE void begin_trace(struct Machine* m, struct Start start) {
  enum { kLastSignatureBit = 54, kFewestAddressBits = 36 };
  const U64 address_bits = bit_length(start.highest_address);
  m->flags = start.pstate >> kFlagsShift & kAllFlags;
  m->cpu = (struct Processor){
      .thread_pointer = start.thread_pointer,
      .signature_bits = ((2ULL << kLastSignatureBit) - 1) &
                        ~0ULL << ((address_bits < kFewestAddressBits ? kAddressBits : address_bits) & 63),
      .vector_bytes = start.vector_bytes,
      .zeroing = start.zeroing,
      .counter_rate = start.counter_rate};
  reset_machine(m, start.ip);
}

NOINLINE U64 fetch_code(struct Machine* m) {
  NOT_NULL(m);
  return fetch_chunk(m, m->ip);
}

INLINE U64 execute_memory(struct Machine* m, U64 word) {
  if (bit_of(word, 29)) {
    if (!bit_of(word, 28)) return access_pair(m, word);
    return matches(word, 0x01200000, 0x00200000) && bits_of(word, 11, 10) != 2 ? update_atomically(m, word)
                                                                               : access_one(m, word);
  }
  if (bit_of(word, 28)) return bit_of(word, 24) ? access_in_order(m, word) : load_literal(m, word);
  if (bit_of(word, 26)) return access_structures(m, word);
  if (bit_of(word, 24)) return kEndUnsupported;
  return bit_of(word, 21) && (bit_of(word, 23) || !bit_of(word, 31)) ? swap_if_equal(m, word)
                                                                     : access_exclusively(m, word);
}

INLINE U64 execute_with_registers(struct Machine* m, U64 word) {
  if (!bit_of(word, 28)) return bit_of(word, 24) ? add_register(m, word) : apply_register_mask(m, word);
  if (bit_of(word, 24)) return multiply(m, word);
  return bits_of(word, 23, 21) == 6 ? compute_plainly(m, word) : compute_with_flags(m, word);
}

INLINE U64 execute_control(struct Machine* m, U64 word) {
  if (bits_of(word, 30, 29) == 1 || bits_of(word, 31, 24) == 0x54) return jump_if(m, word);
  return bits_of(word, 30, 29) == 0 || bits_of(word, 31, 25) == 0x6b ? jump(m, word) : execute_system(m, word);
}

/// Expects `m->ip` to be at the next instruction. BPF has no jump tables, so this tests the bits of the groups in turn.
INLINE U64 execute(struct Machine* m, U64 word) {
  if (bit_of(word, 27)) {
    if (!bit_of(word, 25)) return execute_memory(m, word);
    if (!bit_of(word, 26)) return execute_with_registers(m, word);
    return matches(word, 0x70000000, 0x10000000) ? execute_float(m, word) : execute_neon(m, word);
  }
  if (!bit_of(word, 28)) return execute_sve(m, word);
  if (bit_of(word, 26)) return execute_control(m, word);
  if (bits_of(word, 25, 23) == 2) return add_constant(m, word);
  return bits_of(word, 25, 23) == 4 ? apply_constant_mask(m, word) : compute_with_constant(m, word);
}

/// After a TraceEnd, `m->trace.last` is the instruction at which the trace stopped.
INLINE U64 step(struct Machine* m) {
  m->trace.last = m->ip;
  if (UNLIKELY(lacks_chunk(m, m->ip))) {
    const U64 end = fetch_code(m);
    if (end != kGoingOn) return end;
  }
  const U64 word = (U32)code_at(m, code_offset(m->ip));
  m->ip += kMaxInstructionBytes;
  m->cpu.ready = m->earliest;
  const U64 end = execute(m, word);
  if (UNLIKELY(m->split_size != 0)) finish_split_store(m);
  return end;
}
