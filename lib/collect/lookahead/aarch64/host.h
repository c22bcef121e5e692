#pragma once

#include <cstdint>

namespace cfgprof {

/// The counter that a thread reads to tell the time, once all earlier instructions are done.
inline std::uint64_t read_cycle_counter() {
  std::uint64_t counter = 0;
  asm volatile("isb; mrs %0, cntvct_el0" : "=r"(counter));
  return counter;
}

/// See `TraceSettings::processor_facts`. It is the register that says how much `dc zva` clears.
inline std::uint64_t read_processor_facts() {
  std::uint64_t zeroing = 0;
  asm("mrs %0, dczid_el0" : "=r"(zeroing));
  return zeroing;
}

}  // namespace cfgprof
