#include "collect/session/governor.h"

#include <algorithm>

#include "collect/sources/sample_source.h"

namespace cfgprof {
namespace {

// In nanoseconds of the targets' CPU time.
constexpr double kRepaymentTime = 10e9;
constexpr double kLumpRepaymentTime = 120e9;
constexpr double kCoverageMemory = 0.1e9;

// A large lump, such as storing a large binary, would otherwise leave a short recording with hardly any samples.
constexpr double kMaxQuickRepayment = 0.1;
// Sampling never stops altogether, and one costly stretch is not paid for without end.
constexpr double kMaxRepayment = 0.9;
constexpr double kMaxDebt = 2e9;

double ns(Nanoseconds time) { return static_cast<double>(time.count()); }

}  // namespace

Nanoseconds Governor::period(Nanoseconds tick_cost) const {
  const double wanted = ns(tick_cost) * coverage_ / (aim_ - repayment_);
  return Nanoseconds(static_cast<std::int64_t>(std::clamp(wanted, ns(kMinSamplingPeriod), ns(kMaxSamplingPeriod))));
}

Nanoseconds Governor::account(const Usage& usage, Nanoseconds tick_cost) {
  const double cpu = ns(usage.target_cpu);
  const double sampled = ns(usage.sampled_cpu);
  const double in_force = sampled > 0 ? sampled / static_cast<double>(usage.samples) : ns(period(tick_cost));
  // Without root, ticks in the kernel cost as much but give no sample, so ticks are reckoned from CPU time.
  const double ticking = std::max(sampled, cpu - (static_cast<double>(usage.lost_countdowns) * in_force / 2));
  if (cpu > 0) coverage_ += (std::min(1.0, ticking / cpu) - coverage_) * cpu / (cpu + kCoverageMemory);

  const Nanoseconds added =
      usage.collector_cpu + Nanoseconds(static_cast<std::int64_t>(ticking / in_force * ns(tick_cost)));
  if (would_end_head_start(added)) {
    // The head start has paid for the collector's work so far.
    head_start_left_ = {};
    aim_ = settled_aim_;
    debt_ = repayment_ = 0;
    return added;
  }
  if (head_start_left_ > Nanoseconds{}) head_start_left_ -= added;

  // Neither allowance nor unused budget is saved up, or a quiet hour would pay for a costly minute.
  const double floor = std::min(debt_, 0.0);
  debt_ += ns(usage.collector_cpu) - (kIdleAllowance * ns(usage.elapsed)) - (repayment_ * cpu);
  // On a large machine one step holds more CPU time than kRepaymentTime, and repaying within it would overshoot.
  const double term = std::max(kRepaymentTime, 4 * cpu);
  const double lump_term = std::max(kLumpRepaymentTime, term);
  const double most_repayment = kMaxRepayment * aim_;
  // Repayment follows from the debt, so the debt must be able to grow until it calls for the most.
  debt_ = std::clamp(debt_, floor, std::max(kMaxDebt, most_repayment * lump_term));
  repayment_ =
      std::clamp(std::min(debt_ / term, (kMaxQuickRepayment * aim_) + (debt_ / lump_term)), 0.0, most_repayment);

  return added;
}

}  // namespace cfgprof
