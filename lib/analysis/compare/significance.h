#pragma once

#include <span>
#include <vector>

#include "analysis/compare/count_tests.h"
#include "model/profile/diff.h"

namespace cfgprof {

/// A CPU time that was estimated from samples.
struct SampledTime {
  double seconds = 0;
  double quantum = 1;   // variance over mean, which is the sampling period if that is constant; positive
  double heaviest = 0;  // the largest weight that a missed sample could have had

  [[nodiscard]] double samples() const { return seconds / quantum; }
};

struct TimePair {
  SampledTime before;
  SampledTime after;
  bool matched = true;  // only matched pairs are used to estimate the baseline

  /// Whether there are enough samples to test the pair. An untestable pair is never significant.
  [[nodiscard]] bool is_testable() const { return before.samples() + after.samples() >= 8; }
};

/// Tests the null hypothesis that `after` is `baseline` times `before`. `baseline_variance` is that of log(baseline).
TimeChange compare_times(const TimePair& pair, double threshold, double baseline = 1, double baseline_variance = 0);

struct TimeChanges {
  std::vector<TimeChange> each;
  double baseline = 1;
};

/// With `same_load`, tests each pair against a ratio of 1. Otherwise the ratio that most pairs share is attributed to
/// the load or the machine, and each pair is tested against the pooled ratio of the others, without outliers.
TimeChanges compare_all_times(std::span<const TimePair> pairs, bool same_load);

}  // namespace cfgprof
