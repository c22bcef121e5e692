#include "collect/session/governor.h"

#include <algorithm>

#include "collect/sources/sample_source.h"

namespace cfgprof {
namespace {

// Time constants, in nanoseconds of the targets' CPU time.
constexpr double kOffsetTime = 10e9;
constexpr double kBurstOffsetTime = 120e9;
constexpr double kCoverageAveragingTime = 0.1e9;

// Only this share of the budget offsets an excess quickly. Otherwise one burst, such as storing a large binary, would
// leave a short recording with hardly any samples.
constexpr double kMaxQuickReserve = 0.1;
// These keep sampling from stopping altogether, and one costly stretch from slowing it for ever.
constexpr double kMaxReserve = 0.9;
constexpr double kMaxExcess = 2e9;

double ns(Nanoseconds time) { return static_cast<double>(time.count()); }

}  // namespace

Nanoseconds Governor::period(Nanoseconds tick_cost) const {
  const double wanted = ns(tick_cost + sample_cost_) * coverage_ / (target_ - reserve_);
  return Nanoseconds(static_cast<std::int64_t>(std::clamp(wanted, ns(kMinSamplingPeriod), ns(kMaxSamplingPeriod))));
}

Nanoseconds Governor::affordable_tick_cost() const {
  constexpr double kWantedPeriod = 9.2e6;  // with room for the ticks that changes of period lose
  constexpr double kDefaultTarget = kTargetShare * 0.01;
  const double cost = kWantedPeriod * std::max(target_, kDefaultTarget) * (1 - (reserve_ / target_));
  return Nanoseconds(static_cast<std::int64_t>(cost)) - sample_cost_;
}

Nanoseconds Governor::account(const Usage& usage, Nanoseconds tick_cost) {
  const double cpu = ns(usage.target_cpu);
  const double sampled = ns(usage.sampled_cpu);
  const double mean_period = sampled > 0 ? sampled / static_cast<double>(usage.samples) : ns(period(tick_cost));
  // Without root, ticks in the kernel cost as much but give no sample, so ticks are estimated from CPU time.
  const double time_with_ticks =
      std::max(sampled, cpu - (static_cast<double>(usage.lost_countdowns) * mean_period / 2));
  if (cpu > 0) coverage_ += (std::min(1.0, time_with_ticks / cpu) - coverage_) * cpu / (cpu + kCoverageAveragingTime);

  const Nanoseconds added =
      usage.collector_cpu + Nanoseconds(static_cast<std::int64_t>(time_with_ticks / mean_period * ns(tick_cost)));
  if (would_end_head_start(added)) {
    // The collector's work so far counts as part of the head start.
    head_start_left_ = {};
    target_ = normal_target_;
    excess_ = reserve_ = 0;
    return added;
  }
  if (head_start_left_ > Nanoseconds{}) head_start_left_ -= added;

  // Unused allowance and budget do not accumulate, or a quiet hour would permit a costly minute.
  const double floor = std::min(excess_, 0.0);
  const double expected = (ns(sample_cost_) * static_cast<double>(usage.samples));
  excess_ += ns(usage.collector_cpu) - expected - (kIdleAllowance * ns(usage.elapsed)) - (reserve_ * cpu);
  // On a large machine one step holds more CPU time than kOffsetTime, and offsetting within it would overshoot.
  const double term = std::max(kOffsetTime, 4 * cpu);
  const double burst_term = std::max(kBurstOffsetTime, term);
  const double max_reserve = kMaxReserve * target_;
  // The reserve follows from the excess, so the excess must be able to grow until the reserve is at its maximum.
  excess_ = std::clamp(excess_, floor, std::max(kMaxExcess, max_reserve * burst_term));
  reserve_ =
      std::clamp(std::min(excess_ / term, (kMaxQuickReserve * target_) + (excess_ / burst_term)), 0.0, max_reserve);

  return added;
}

}  // namespace cfgprof
