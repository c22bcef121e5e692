#pragma once

#include <utility>

#include "base/clocks.h"

namespace cfgprof {

/// Hands out a run's CPU time, its helpers' included, so that each part of it is counted exactly once.
class CostMeter {
 public:
  /// What this process has used since the meter was made. `helpers` is their total for the same time.
  [[nodiscard]] Nanoseconds total(Nanoseconds helpers) const {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID) - start_ + helpers;
  }

  /// The part of the total that no earlier call has returned.
  Nanoseconds take(Nanoseconds helpers) {
    const Nanoseconds before = std::exchange(taken_, total(helpers));
    return taken_ - before;
  }

 private:
  Nanoseconds start_ = read_clock(CLOCK_PROCESS_CPUTIME_ID);
  Nanoseconds taken_{};
};

}  // namespace cfgprof
