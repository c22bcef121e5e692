#pragma once

#include "base/time.h"
#include "collect/lookahead/weights/weight_model.h"
#include "collect/perf/kernel.h"

namespace cfgprof {

/// Measures what a timer tick costs the thread that it interrupts: a few microseconds on bare metal, many more in a
/// virtual machine. It samples the calling thread for about 10 ms. If that fails, it returns a figure that is safe for
/// a VM.
Nanoseconds measure_interrupt_cost(PerfKernel& kernel);

/// Measures the present speed of this machine's cores, which changes with their clock and the load on SMT siblings.
class SpeedMeter {
 public:
  SpeedMeter();

  /// Takes a few microseconds.
  void measure();
  [[nodiscard]] const MachineSpeed& speed() const { return speed_; }

 private:
  MachineSpeed speed_;
  int measurements_ = 0;
};

}  // namespace cfgprof
