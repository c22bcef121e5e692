#pragma once

#include <chrono>

namespace cfgprof {

using Nanoseconds = std::chrono::nanoseconds;
using Timestamp = std::chrono::time_point<std::chrono::system_clock, Nanoseconds>;

struct TimeRange {
  Timestamp start;
  Timestamp end;

  friend bool operator==(const TimeRange&, const TimeRange&) = default;
};

}  // namespace cfgprof
