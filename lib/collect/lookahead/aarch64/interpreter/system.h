#pragma once

// Hints, barriers and system registers.

#include "collect/lookahead/aarch64/interpreter/load_store.h"
#include "collect/lookahead/aarch64/interpreter/signatures.h"

enum {
  // System registers, by bits 20 to 5 of an instruction.
  kZeroingRegister = 0xd807,
  kFlagsRegister = 0xda10,
  kFloatStatusRegister = 0xda21,
  kThreadPointerRegister = 0xde82,
  kCounterRegister = 0xdf02,
  kOrderedCounterRegister = 0xdf06,

  kZeroesOneLine = 4,  // in the first of those
  kFlagsShift = 28,
};

INLINE U64 take_hint(struct Machine* m, U64 number) {
  enum { kStripsLink = 7, kChecksFeatures = 40 };
  if (number == kStripsLink) return sign_or_authenticate(m, kLinkRegister, 0);
  if (number >> 3 == 3) return sign_or_authenticate(m, kLinkRegister, bit_of(~number, 2));
  if (number >> 3 == 1 && number % 2 == 0) return sign_or_authenticate(m, 17, bit_of(~number, 2));
  return number == kChecksFeatures ? give(m, place_of_register(16), nothing_known(), kSimpleLatency) : kGoingOn;
}

/// The trace's clock starts at the time of the tick, and runs about as fast as the thread would.
INLINE struct Value read_counter(struct Machine* m) {
  enum { kStepsPerNanosecond = 6 };
  const U64 is_known = all_if(m->cycle_counter);
  m->cycle_counter += is_known & 1;
  return (struct Value){
      m->cycle_counter + (m->trace.steps / kStepsPerNanosecond * m->cpu.counter_rate >> kCounterRateShift), ~is_known};
}

INLINE struct Value read_system_register(struct Machine* m, U64 name) {
  if (name == kThreadPointerRegister) return (struct Value){m->cpu.thread_pointer, ~all_if(m->cpu.thread_pointer)};
  if (name == kZeroingRegister) return known(m->cpu.zeroing);
  if (name == kFlagsRegister) return (struct Value){m->flags << kFlagsShift, m->unknown_flags << kFlagsShift};
  return name == kCounterRegister || name == kOrderedCounterRegister ? read_counter(m) : nothing_known();
}

INLINE U64 write_system_register(struct Machine* m, U64 name, struct Value value) {
  if (name == kFlagsRegister) {
    m->flags = value.bits >> kFlagsShift & kAllFlags;
    m->unknown_flags = value.unknown >> kFlagsShift & kAllFlags;
    return kGoingOn;
  }
  return name == kFloatStatusRegister ? kGoingOn : kEndUnsupported;
}

/// dc zva, with which memset clears large areas.
INLINE U64 clear_line(struct Machine* m, U64 word) {
  if (m->cpu.zeroing != kZeroesOneLine) return kEndUnsupported;
  const U64 place = open_memory(m, masked(take_register(m, rd_of(word)), -(U64)kLineSize), kLineSize, 0);
  return is_place(place) ? copy_bytes(m, place, kPlaceZero, kLineSize) : place;
}

NOINLINE U64 execute_system(struct Machine* m, U64 word) {
  NOT_NULL(m);
  if (matches(word, 0xfffff01f, 0xd503201f)) return take_hint(m, bits_of(word, 11, 5));
  if (matches(word, 0xfff00000, 0xd5300000)) {
    return give(m, target_place(rd_of(word)), read_system_register(m, bits_of(word, 20, 5)), kSimpleLatency);
  }
  if (matches(word, 0xffe0001f, 0xd4000001)) return kEndSystemCall;
  if (matches(word, 0xfffff09f, 0xd503309f)) return kGoingOn;  // barriers
  if (matches(word, 0xfffff0ff, 0xd503305f)) {                 // clrex
    m->cpu.holds_exclusive = 0;
    return kGoingOn;
  }
  if (matches(word, 0xffffffe0, 0xd50b7420)) return clear_line(m, word);
  if (!matches(word, 0xfff00000, 0xd5100000)) return kEndUnsupported;
  return write_system_register(m, bits_of(word, 20, 5), take_register(m, rd_of(word)));
}
