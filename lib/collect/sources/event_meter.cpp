#include "collect/sources/event_meter.h"

#include <algorithm>
#include <cmath>

#include "collect/sources/sample_source.h"

namespace cfgprof {
namespace {

// The rate is averaged over about this much CPU time.
constexpr double kAveragingNanoseconds = 1e9;
// In events per nanosecond. A target that has been in the kernel can start to compute at any moment, and too short a
// period would then flood it with interrupts.
constexpr double kMinRate = 0.05;
constexpr double kMinRateOfOtherEvents = 0.001;
// AMD's branch sampling (BRS) refuses a period that is not above its depth.
constexpr double kMinPeriod = 1000;
constexpr double kMaxThrottledShare = 0.99;

/// The rate of ordinary busy code. Threads that start early inherit it, and a higher guess would leave them few
/// samples.
double first_rate(PeriodUnit unit) {
  if (unit == PeriodUnit::TakenBranches) return 0.5;
  return unit == PeriodUnit::Branches ? 1 : 3;
}

double growth(std::uint64_t before, std::uint64_t after) {
  return static_cast<double>(after - std::min(before, after));
}
double growth(Nanoseconds before, Nanoseconds after) { return growth(before.count(), after.count()); }

}  // namespace

double events_between(const MeterReading& before, const MeterReading& after) {
  const double counted = growth(before.counts.value, after.counts.value);
  const double enabled = growth(before.counts.time_enabled, after.counts.time_enabled);
  const double running = growth(before.counts.time_running, after.counts.time_running);
  const double multiplexing = running > 0 ? std::max(1.0, enabled / running) : 1;
  const double cpu = growth(before.target_cpu, after.target_cpu) / multiplexing;
  const double throttled = cpu > 0 ? growth(before.throttled, after.throttled) / cpu : 0;
  return counted * multiplexing / (1 - std::min(throttled, kMaxThrottledShare));
}

EventRate::EventRate(PeriodUnit unit)
    : min_rate_(unit == PeriodUnit::OtherEvents ? kMinRateOfOtherEvents : kMinRate),
      events_(first_rate(unit) * kNanosecondsAtFirstRate) {}

void EventRate::update(const MeterReading& reading) {
  const double cpu = growth(last_.target_cpu, reading.target_cpu);
  // An event that was never scheduled on a counter gives no rate.
  if (cpu == 0 || reading.counts.time_running <= last_.counts.time_running) return;
  const double kept = std::exp(-cpu / kAveragingNanoseconds);
  events_ = (events_ * kept) + events_between(last_, reading);
  nanoseconds_ = (nanoseconds_ * kept) + cpu;
  last_ = reading;
}

std::uint64_t EventRate::period_for(Nanoseconds time) const {
  const double rate = std::max(min_rate_, events_ / nanoseconds_);
  return static_cast<std::uint64_t>(std::max(kMinPeriod, rate * static_cast<double>(time.count())));
}

Nanoseconds EventRate::time_of(std::uint64_t events) const {
  const double time = static_cast<double>(events) * nanoseconds_ / std::max(1.0, events_);
  return Nanoseconds(static_cast<std::int64_t>(std::clamp(time, 1.0, static_cast<double>(kMaxSamplingPeriod.count()))));
}

}  // namespace cfgprof
