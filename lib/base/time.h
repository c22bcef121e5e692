#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

namespace cfgprof {

using Nanoseconds = std::chrono::nanoseconds;
using Timestamp = std::chrono::time_point<std::chrono::system_clock, Nanoseconds>;

struct TimeRange {
  Timestamp start;
  Timestamp end;

  friend bool operator==(const TimeRange&, const TimeRange&) = default;
};

/// The shortest time range that contains both `a` and `b`.
inline TimeRange covering(const std::optional<TimeRange>& a, TimeRange b) {
  return a ? TimeRange{std::min(a->start, b.start), std::max(a->end, b.end)} : b;
}

}  // namespace cfgprof
