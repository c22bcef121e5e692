#pragma once

#include <deque>

#include "base/time.h"
#include "collect/lookahead/weights/weight_model.h"
#include "collect/perf/kernel.h"

namespace cfgprof {

/// Measures what a timer tick costs the thread that it interrupts: a few microseconds on bare metal, many more in a
/// virtual machine. It samples the calling thread for about 10 ms. If that fails, it returns a figure that is safe for
/// a VM.
Nanoseconds measure_interrupt_cost(PerfKernel& kernel);

/// Measures the share of a trivial system call in which the kernel holds ticks back, so that they land on the next
/// instruction. The CPU's mitigations make it anything from a third to nearly all. It samples the calling thread for
/// about 40 ms.
double measure_return_share(PerfKernel& kernel);

/// Measures the present speed of this machine's cores, which changes with their clock and the load on SMT siblings.
class SpeedMeter {
 public:
  explicit SpeedMeter(double return_share) : return_share_(return_share) { measure(); }

  /// Takes a few microseconds.
  void measure();
  [[nodiscard]] const MachineSpeed& speed() const { return speed_; }

 private:
  double return_share_;
  MachineSpeed speed_;
  std::deque<MachineSpeed> recent_;
};

}  // namespace cfgprof
