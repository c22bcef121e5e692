#pragma once

#include "base/time.h"
#include "collect/perf/kernel.h"

namespace cfgprof {

/// Measures what a timer tick costs the thread that it interrupts: a few microseconds on bare metal, many more in a
/// virtual machine. It samples the calling thread for about 10 ms. If that fails, it returns a figure that is safe for
/// a VM.
Nanoseconds measure_interrupt_cost(PerfKernel& kernel);

/// Of a system call that does next to nothing, in nanoseconds.
struct SystemCallTimes {
  double whole = 0;
  /// The part in which the kernel holds ticks back, so that they land on the next instruction. The CPU's mitigations
  /// make it anything from a third to two thirds.
  double return_window = 0;
};

/// Samples the calling thread for about 40 ms.
SystemCallTimes measure_system_call(PerfKernel& kernel);

}  // namespace cfgprof
