#pragma once

#include <span>
#include <vector>

#include "analysis/compare/count_tests.h"
#include "model/profile/diff.h"

namespace cfgprof {

/// CPU time, as samples measured it.
struct SampledTime {
  double seconds = 0;
  double quantum = 1;   // its variance over its size, which with even samples is what each stands for; positive
  double heaviest = 0;  // the most that a sample which it happened to miss would have stood for

  [[nodiscard]] double samples() const { return seconds / quantum; }
};

struct TimePair {
  SampledTime before;
  SampledTime after;
  bool matched = true;  // only such pairs bear on a baseline

  /// Whether it has so many samples that it counts as a comparison. No other is ever significant.
  [[nodiscard]] bool is_testable() const { return before.samples() + after.samples() >= 8; }
};

/// Tests whether after is `baseline` times before. `baseline_variance` is that of its logarithm.
TimeChange compare_times(const TimePair& pair, double threshold, double baseline = 1, double baseline_variance = 0);

struct TimeChanges {
  std::vector<TimeChange> each;
  double baseline = 1;
};

/// With `same_load`, compares each pair by itself. Otherwise a ratio that the pairs share is put down to the load or
/// the machine, and each is compared with the others.
TimeChanges compare_all_times(std::span<const TimePair> pairs, bool same_load);

}  // namespace cfgprof
