#pragma once

// The state of a trace that is particular to x86-64.

#include "collect/lookahead/x86_64/interpreter/forms.h"

enum {
  kStepCount = 8192,
  kStepSlots = 32768,
  kMaxInstructionBytes = 15,
  kAddressBits = 47,
};

/// A decoded instruction.
struct Step {
  U64 tag;    // its epoch and address
  U64 bytes;  // its first eight bytes, by which a later trace checks that the code is unchanged
  U64 immediate;
  U64 displacement;
  struct Action action;
  U16 places[kSlotCount];
  U8 base;  // a place, divided by 8
  U8 index;
  U8 scale_and_latency;  // two bits of scale, and six of latency
  U8 length;
  U8 memory_slots[2];
  U8 masking;  // EVEX's mask register, plus 0x80 for zeroing
  U8 reusable;
};

/// The prefixes and escape bytes before an opcode.
struct Prefix {
  U64 row;
  U64 length;
  U64 rex;      // 0x40 and the W, R, X and B bits, wherever they were encoded; 0 if there is none
  U64 numbers;  // the parts of register numbers that it holds, by Field
  U64 masking;
  U64 modifiers;  // kHasOperandSize and the like; see decode.h
};

struct Processor {
  U64 likely_step;  // the index of the step for `ip`, if its tag matches
  U64 next_step;
  U64 dirty_uppers;  // a bit for each vector register whose upper part may not be zero
  U64 fs_base;
  U64 direction_flag;
  U64 has_shadow_stack;
  struct Prefix prefix;
};

struct ProcessorTables {
  struct Step steps[kStepCount];
  U16 step_numbers[kStepSlots];
};

/// What a thread's registers hold when a trace begins. Vector and mask registers cannot be read.
struct Start {
  U64 ip;
  U64 rflags;
  U64 fs_base;
  U64 has_shadow_stack;
};
