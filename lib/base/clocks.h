#pragma once

#include <ctime>

#include "base/time.h"

namespace cfgprof {

inline Nanoseconds to_duration(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + Nanoseconds(time.tv_nsec);
}

inline Nanoseconds read_clock(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return to_duration(time);
}

/// The time by the clock that the kernel stamps live perf records with.
inline Nanoseconds monotonic_time() { return read_clock(CLOCK_MONOTONIC); }

}  // namespace cfgprof
