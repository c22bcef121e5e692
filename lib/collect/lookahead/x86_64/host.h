#pragma once

#include <cstdint>

namespace cfgprof {

/// The counter that a thread reads to tell the time, once all earlier instructions are done.
inline std::uint64_t read_cycle_counter() {
  __builtin_ia32_lfence();
  return __builtin_ia32_rdtsc();
}

/// See `TraceSettings::processor_facts`.
inline std::uint64_t read_processor_facts() { return 0; }

}  // namespace cfgprof
