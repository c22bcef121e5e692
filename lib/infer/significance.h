#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "model/diff.h"

namespace cfgprof {

/// CPU time, as samples measured it.
struct SampledTime {
  double seconds = 0;
  double quantum = 1;  // the seconds that one sample stands for; positive even if there is none

  [[nodiscard]] double samples() const { return seconds / quantum; }
};

struct TimePair {
  SampledTime before;
  SampledTime after;
  bool matched = true;  // only such pairs bear on a baseline

  /// Whether it has so many samples that it could ever be significant, and so counts as a comparison.
  [[nodiscard]] bool is_testable() const { return before.samples() + after.samples() >= 8; }
};

/// The standard deviations that any of so many comparisons exceeds by chance in one diff of a hundred.
double noise_threshold(std::size_t comparisons);

/// Tests whether after is `baseline` times before. `baseline_variance` is that of its logarithm.
TimeChange compare_times(const TimePair& pair, double threshold, double baseline = 1, double baseline_variance = 0);

struct TimeChanges {
  std::vector<TimeChange> each;
  double baseline = 1;
};

/// With `same_load`, compares each pair by itself. Otherwise a ratio that the pairs share is put down to the load or
/// the machine, and each is compared with the others.
TimeChanges compare_all_times(std::span<const TimePair> pairs, bool same_load);

/// The standard deviations between two probabilities. Absent if either is a mere guess.
std::optional<double> odds_distance(const EdgeProfile& before, const EdgeProfile& after);

}  // namespace cfgprof
