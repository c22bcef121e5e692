#pragma once

#include "base/time.h"
#include "collect/perf/kernel.h"

namespace cfgprof {

/// Measures what a timer tick costs the thread that it interrupts: a few microseconds on bare metal, many more in a
/// virtual machine. It samples the calling thread for about 10 ms. If that fails, it returns a figure that is safe for
/// a VM.
Nanoseconds measure_interrupt_cost(PerfKernel& kernel);

/// Measures the present speed of this machine's cores, which changes with their clock and the load on SMT siblings.
class CoreSpeed {
 public:
  CoreSpeed();

  /// Takes a few microseconds.
  void measure();
  /// The time of one simple instruction, among many that do not depend on each other.
  [[nodiscard]] double nanoseconds() const { return nanoseconds_; }

 private:
  double nanoseconds_ = 0;
  int measurements_ = 0;
};

}  // namespace cfgprof
