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

/// How many events happened between two readings. The counter stands still while another event has its turn on the
/// hardware and while it is throttled, and those stretches are taken to be like the rest.
double events_between(const MeterReading& before, const MeterReading& after);

/// Converts between events and the targets' CPU time, at the rate of the last second or so of that time.
class EventRate {
 public:
  explicit EventRate(PeriodUnit unit);

  void update(const MeterReading& reading);
  [[nodiscard]] std::uint64_t period_for(Nanoseconds time) const;
  /// Never zero.
  [[nodiscard]] Nanoseconds time_of(std::uint64_t events) const;

 private:
  static constexpr double kWeightOfFirstRate = 1e5;

  double least_rate_;
  double events_;
  double nanoseconds_ = kWeightOfFirstRate;
  MeterReading last_;
};

}  // namespace cfgprof
