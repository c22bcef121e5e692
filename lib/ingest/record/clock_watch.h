#pragma once

#include <optional>

#include "base/time.h"

namespace cfgprof {

/// Detects jumps of the wall clock, by comparing it with the uptime, which cannot be set.
class ClockWatch {
 public:
  ClockWatch(Timestamp now, Nanoseconds uptime) : boot_time_(now - uptime), uptime_(uptime) {}

  /// Call it with each batch's window as it ends. If the clock jumped during the window, returns the size of the jump
  /// and restores the window's true length.
  std::optional<Nanoseconds> check(TimeRange& window, Nanoseconds uptime);
  /// The time of the last check. Absent for an hour after a jump, since a wrong clock is usually corrected by then.
  [[nodiscard]] std::optional<Timestamp> trusted_time() const;

 private:
  Timestamp boot_time_;
  Nanoseconds uptime_;
  Nanoseconds untrusted_until_{};  // an uptime
};

}  // namespace cfgprof
