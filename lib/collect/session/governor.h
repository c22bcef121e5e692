#pragma once

#include <cstdint>

#include "base/time.h"

namespace cfgprof {

/// The CPU time and the samples of one interval of collection.
struct Usage {
  Nanoseconds elapsed{};
  Nanoseconds target_cpu{};
  Nanoseconds collector_cpu{};  // that of helper processes too
  std::uint64_t samples = 0;
  Nanoseconds sampled_cpu{};  // the sum of the samples' periods
  /// Threads that ended part of the way to their next tick, so that no sample stands for their last moments.
  std::uint64_t lost_countdowns = 0;
};

/// Chooses the sampling period, so that ticks and the collector together cost kTargetShare of the overhead budget.
///
/// The cost of ticks follows from the period. The collector's own CPU time comes in bursts, so it is summed as an
/// excess. A part of the budget is then reserved to offset that excess over the next seconds or minutes of the targets'
/// CPU time.
class Governor {
 public:
  static constexpr double kTargetShare = 0.9;
  /// Collector CPU time that is not charged to the budget: once at start-up, and as a share of elapsed time.
  static constexpr Nanoseconds kStartUpAllowance = std::chrono::milliseconds(300);
  static constexpr double kIdleAllowance = 0.0002;

  /// A head start raises the budget to kHeadStartOverhead until collection has added kHeadStart of CPU time. A run of
  /// seconds would otherwise have too few samples to be of use.
  static constexpr double kHeadStartOverhead = 0.1;
  static constexpr Nanoseconds kHeadStart = std::chrono::seconds(1);

  /// `sample_cost` is the collector's own expected time for each sample. It is allowed for in advance, and not as
  /// excess.
  explicit Governor(double overhead, bool head_start = false, Nanoseconds sample_cost = {})
      : sample_cost_(sample_cost),
        normal_target_(kTargetShare * overhead),
        target_(head_start ? kTargetShare * kHeadStartOverhead : normal_target_),
        head_start_left_(head_start ? kHeadStart : Nanoseconds{}) {}

  /// Whether so much more added CPU time would use up the head start, so that `account` should be called now.
  [[nodiscard]] bool would_end_head_start(Nanoseconds added) const {
    return head_start_left_ > Nanoseconds{} && added >= head_start_left_;
  }
  /// Call it when sampling moves to cgroups, where every period ends in a tick however short the threads are.
  void expect_no_lost_countdowns() { coverage_ = 1; }

  [[nodiscard]] Nanoseconds period(Nanoseconds tick_cost) const;
  /// The mean cost of a tick at which the default budget, or a larger one, gives over 100 ticks in a second.
  [[nodiscard]] Nanoseconds affordable_tick_cost() const;

  /// Charges the usage to the budget. Returns the CPU time that collection added, allowances included.
  Nanoseconds account(const Usage& usage, Nanoseconds tick_cost);

 private:
  Nanoseconds sample_cost_;
  double normal_target_;  // once the head start is over
  double target_;
  Nanoseconds head_start_left_;
  double excess_ = -static_cast<double>(kStartUpAllowance.count());  // in nanoseconds; negative at first
  double reserve_ = 0;   // the share of target CPU time that offsets the excess
  double coverage_ = 1;  // the share of target CPU time that ends in a tick
};

}  // namespace cfgprof
