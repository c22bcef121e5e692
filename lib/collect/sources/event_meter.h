#pragma once

#include <cstdint>

#include "base/time.h"
#include "collect/perf/kernel.h"
#include "model/evidence/source.h"

namespace cfgprof {

/// Running totals of a hardware event.
struct MeterReading {
  EventCounts counts;
  Nanoseconds target_cpu{};
  Nanoseconds throttled{};
};

/// Estimates how many events happened between two readings. The counter does not run while it is multiplexed out or
/// throttled, and events are assumed to go on at the same rate meanwhile.
double events_between(const MeterReading& before, const MeterReading& after);

/// Converts between events and the targets' CPU time, at the rate of the last second or so of that time.
class EventRate {
 public:
  explicit EventRate(PeriodUnit unit);

  void update(const MeterReading& reading);
  [[nodiscard]] std::uint64_t period_for(Nanoseconds time) const;
  /// The CPU time in which so many events happen. Never zero.
  [[nodiscard]] Nanoseconds time_of(std::uint64_t events) const;

 private:
  static constexpr double kNanosecondsAtFirstRate = 1e5;

  double min_rate_;
  double events_;
  double nanoseconds_ = kNanosecondsAtFirstRate;
  MeterReading last_;
};

}  // namespace cfgprof
