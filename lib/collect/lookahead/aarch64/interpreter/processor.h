#pragma once

// The state of a trace that is particular to AArch64.

#include "collect/lookahead/portable.h"

// NOLINTBEGIN(modernize-*): the tests read this C as C++

enum {
  kMaxInstructionBytes = 4,
  kAddressBits = 48,
  kPredicateCount = 16,
  kFirstSightSlots = 64,
};

/// The interpreter's flags, as `ccmp` encodes them.
enum { kOverflow = 1, kCarry = 2, kZero = 4, kNegative = 8, kAllFlags = 15 };

struct Processor {
  U64 ready;           // the cycle at which all that the instruction has read so far is ready
  U64 thread_pointer;  // zero if unknown
  U64 signature_bits;  // of a signed pointer
  U64 vector_bytes;    // of SVE; zero if unknown
  U64 zeroing;         // DCZID_EL0
  U64 counter_rate;    // as in `CounterLine`
  U64 holds_exclusive;
  U64 whole_vectors;  // a bit for each vector register whose cell is right past 16 bytes
  /// For each of SVE's predicates: one more than how many bytes it selects from the first on, or zero if unknown.
  U8 predicates[kPredicateCount];
};

/// How many context switches a main thread had made when it was first traced.
struct FirstSight {
  U64 space_id;
  U64 switches;
};

/// Instructions are so quick to decode that none are kept.
struct ProcessorTables {
  struct FirstSight first_sights[kFirstSightSlots];
};

/// What is known of a thread when a trace begins, beside its general registers.
struct Start {
  U64 ip;
  U64 pstate;
  U64 thread_pointer;
  U64 highest_address;  // or any that has as many bits; a signature takes those above
  U64 vector_bytes;
  U64 zeroing;
  U64 counter_rate;
};

// NOLINTEND(modernize-*)
