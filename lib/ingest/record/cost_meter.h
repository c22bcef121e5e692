#pragma once

#include <utility>

#include "base/clocks.h"

namespace cfgprof {

/// Measures the CPU time of this process and its children, and divides it among batches so that none is counted twice.
class CostMeter {
 public:
  /// The CPU time since the meter was made. `children` is the child processes' total over the same period.
  [[nodiscard]] Nanoseconds total(Nanoseconds children) const {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID) - start_ + children;
  }

  /// The CPU time since the previous call.
  Nanoseconds take(Nanoseconds children) {
    const Nanoseconds before = std::exchange(taken_, total(children));
    return taken_ - before;
  }

 private:
  Nanoseconds start_ = read_clock(CLOCK_PROCESS_CPUTIME_ID);
  Nanoseconds taken_{};
};

}  // namespace cfgprof
