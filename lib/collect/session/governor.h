#pragma once

#include <cstdint>

#include "base/time.h"

namespace cfgprof {

/// What happened since the governor last heard.
struct Usage {
  Nanoseconds elapsed{};
  Nanoseconds target_cpu{};
  Nanoseconds collector_cpu{};  // helpers included
  std::uint64_t samples = 0;
  Nanoseconds sampled_cpu{};  // the sum of their periods
  /// Threads that ended with a countdown of their own, and so took a part of a period with them.
  std::uint64_t lost_countdowns = 0;
};

/// Chooses the sampling period, so that ticks and the collector together cost kAim of the permitted overhead.
///
/// The cost of ticks follows from the period. The collector's comes in lumps, so it is kept as a debt, which a longer
/// period pays off over the next seconds or minutes of the targets' CPU time.
class Governor {
 public:
  static constexpr double kAim = 0.8;
  /// Collector CPU time that does not count: once, and as a share of elapsed time.
  static constexpr Nanoseconds kStartUpAllowance = std::chrono::milliseconds(200);
  static constexpr double kIdleAllowance = 0.0002;

  /// With a head start, this is the overhead until collection has added so much CPU time. A run of seconds would
  /// otherwise have too few samples to be of use.
  static constexpr double kHeadStartOverhead = 0.1;
  static constexpr Nanoseconds kHeadStart = std::chrono::seconds(1);

  explicit Governor(double overhead, bool head_start = false)
      : settled_aim_(kAim * overhead),
        aim_(head_start ? kAim * kHeadStartOverhead : settled_aim_),
        head_start_left_(head_start ? kHeadStart : Nanoseconds{}) {}

  /// Whether adding so much more would use up the head start, so that `account` should not wait.
  [[nodiscard]] bool would_end_head_start(Nanoseconds added) const {
    return head_start_left_ > Nanoseconds{} && added >= head_start_left_;
  }
  /// From now on every period ends in a tick, however short the threads are.
  void expect_no_lost_countdowns() { coverage_ = 1; }

  [[nodiscard]] Nanoseconds period(Nanoseconds tick_cost) const;
  /// Returns the CPU time that collection added, allowances included.
  Nanoseconds account(const Usage& usage, Nanoseconds tick_cost);

 private:
  double settled_aim_;
  double aim_;
  Nanoseconds head_start_left_;
  double debt_ = -static_cast<double>(kStartUpAllowance.count());  // nanoseconds
  double repayment_ = 0;                                           // the share of target CPU time set aside for it
  double coverage_ = 1;                                            // the share of target CPU time that ends in a tick
};

}  // namespace cfgprof
