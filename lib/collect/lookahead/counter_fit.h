#pragma once

#include <cstdint>
#include <optional>

#include "collect/lookahead/trace.h"

namespace cfgprof {

/// The CPU's cycle counter, read just after CLOCK_MONOTONIC.
struct CounterReading {
  std::uint64_t time = 0;
  std::uint64_t counter = 0;

  static CounterReading now();
};

/// Follows the cycle counter against the kernel's clock, since a BPF program can read only the clock.
class CounterFit {
 public:
  /// Extends the line through the last two readings. A reading that comes too soon to improve it is ignored.
  void add(const CounterReading& reading);
  /// Its rate is zero until there are two readings, and after one that was far off the line, as after a suspend.
  [[nodiscard]] const CounterLine& line() const { return line_; }

 private:
  std::optional<CounterReading> last_;
  double rate_ = 0;  // cycles in a nanosecond
  CounterLine line_{};
};

}  // namespace cfgprof
