#pragma once

// Times the core on which a tick fell. For the BPF program only. The collector cannot do it: it runs on another core,
// or beside the thread on the same one, where it slows both.

#include <linux/bpf.h>
// This needs the types above.
#include <bpf/bpf_helpers.h>

#include "collect/lookahead/portable.h"
#include "collect/lookahead/trace.h"

/// The nanoseconds of `kTimedInstructions` integer instructions that hardly depend on each other.
NOINLINE U32 time_simple_instructions(void) {
  enum { kInstructionsPerRound = 50 };
  U64 values[6] = {0};
  const U64 before = bpf_ktime_get_ns();
  const U64 start = bpf_ktime_get_ns();
  LOOP(U64 rounds = kTimedInstructions / kInstructionsPerRound; rounds != 0; --rounds) {
#pragma unroll
    for (int index = 0; index < kInstructionsPerRound - 2; ++index)
      asm volatile("%0 ^= %1" : "+r"(values[index % 6]) : "r"(rounds));
  }
  const U64 took = bpf_ktime_get_ns() - start;
  return (U32)(took > start - before ? took - (start - before) : took);
}
