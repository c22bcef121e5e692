#pragma once

#include <optional>

#include "base/time.h"

namespace cfgprof {

/// Notices when the time of day is set, by comparing it with a clock that cannot be.
class ClockWatch {
 public:
  /// A wrong clock is usually put right within this time.
  static constexpr std::chrono::hours kDoubt{1};

  ClockWatch(Timestamp now, Nanoseconds uptime) : boot_time_(now - uptime), uptime_(uptime) {}

  /// Takes a window that has just ended. If the clock jumped meanwhile, gives by how much, and restores the window's
  /// true length.
  std::optional<Nanoseconds> check(TimeRange& window, Nanoseconds uptime);
  /// The time of the last check; absent for `kDoubt` after a jump.
  [[nodiscard]] std::optional<Timestamp> trusted_time() const;

 private:
  Timestamp boot_time_;
  Nanoseconds uptime_;
  Nanoseconds doubted_until_{};
};

}  // namespace cfgprof
