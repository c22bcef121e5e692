#include "ingest/record/clock_watch.h"

#include <utility>

namespace cfgprof {
namespace {
constexpr std::chrono::seconds kMinJump{5};
constexpr std::chrono::hours kUntrustedAfterJump{1};
}  // namespace

std::optional<Nanoseconds> ClockWatch::check(TimeRange& window, Nanoseconds uptime) {
  const Nanoseconds elapsed = uptime - std::exchange(uptime_, uptime);
  const Timestamp boot_time = window.end - uptime;
  const Nanoseconds jump = boot_time - std::exchange(boot_time_, boot_time);
  if (std::chrono::abs(jump) < kMinJump) return std::nullopt;
  window.start = window.end - elapsed;
  untrusted_until_ = uptime + kUntrustedAfterJump;
  return jump;
}

std::optional<Timestamp> ClockWatch::trusted_time() const {
  if (uptime_ < untrusted_until_) return std::nullopt;
  return boot_time_ + uptime_;
}

}  // namespace cfgprof
