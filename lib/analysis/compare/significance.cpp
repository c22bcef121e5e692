#include "analysis/compare/significance.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace cfgprof {
namespace {

/// A smaller change is never significant: caches and clock speeds make runs differ this much, however long they are.
constexpr double kMinChange = 0.03;

struct TestResult {
  TimeChange change;
  double distance = 0;  // in standard deviations
};

/// Raises the quantum of a side that has less time than expected. The missing time may have been sampled at the slowest
/// rate, and so amount to only a few missed samples.
SampledTime allow_for_missed_samples(SampledTime time, double expected) {
  if (expected > time.seconds) {
    time.quantum = std::lerp(std::max(time.heaviest, time.quantum), time.quantum, time.seconds / expected);
  }
  return time;
}

/// A conditional binomial test of two Poisson counts: given the total, do the samples divide between the sides as the
/// baseline predicts? It is valid for few samples and for unequal rates.
TestResult test_ratio(const TimePair& pair, double threshold, double baseline, double baseline_variance) {
  TestResult result{{pair.before.seconds, pair.after.seconds, baseline, baseline_variance}};
  const SampledTime before = allow_for_missed_samples(pair.before, pair.after.seconds / baseline);
  const SampledTime after = allow_for_missed_samples(pair.after, pair.before.seconds * baseline);
  const Split samples{after.samples(), before.samples()};
  if (!(samples.total() > 0)) return result;
  const double odds_of_after = baseline * before.quantum / after.quantum;
  const double expected_before = samples.total() / (1 + odds_of_after);
  const double expected_after = expected_before * odds_of_after;
  const double variance = (1 / expected_before) + (1 / expected_after);
  result.distance = std::abs(distance_from_share(samples, expected_after / samples.total())) *
                    std::sqrt(variance / (variance + baseline_variance));

  TimeChange& change = result.change;
  const double min_change = kMinChange * baseline * change.before;
  change.noise =
      std::max(threshold * std::sqrt(variance + baseline_variance) * expected_after * after.quantum, min_change);
  change.significant = pair.is_testable() && result.distance > threshold && std::abs(change.excess()) > min_change;
  return result;
}

/// The pooled times of a set of pairs, from which their common ratio is estimated.
class Pool {
 public:
  void add(const TimePair& pair, double times = 1) {
    before_ += times * pair.before.seconds;
    after_ += times * pair.after.seconds;
    before_variance_ += times * pair.before.seconds * pair.before.quantum;
    after_variance_ += times * pair.after.seconds * pair.after.quantum;
    before_samples_ += times * pair.before.samples();
    after_samples_ += times * pair.after.samples();
  }
  [[nodiscard]] Pool without(const TimePair& pair) const {
    Pool rest = *this;
    rest.add(pair, -1);
    return rest;
  }

  [[nodiscard]] bool has_ratio() const { return std::min(before_samples_, after_samples_) > 0.5; }
  [[nodiscard]] double ratio() const { return after_ / before_; }
  /// The variance of log(ratio), by the delta method.
  [[nodiscard]] double variance() const {
    return (before_variance_ / (before_ * before_)) + (after_variance_ / (after_ * after_));
  }
  [[nodiscard]] bool has_changed(double threshold) const {
    return has_ratio() && std::abs(std::log(ratio())) > threshold * std::sqrt(variance());
  }
  /// Whether the part has over this share of the time on both sides.
  [[nodiscard]] bool has_share_in(const Pool& part, double share) const {
    return part.before_ > share * before_ && part.after_ > share * after_;
  }
  [[nodiscard]] bool has_share_in(const TimePair& pair, double share) const {
    Pool part;
    part.add(pair);
    return has_share_in(part, share);
  }

 private:
  double before_ = 0;
  double after_ = 0;
  double before_variance_ = 0;
  double after_variance_ = 0;
  double before_samples_ = 0;
  double after_samples_ = 0;
};

/// The member whose ratio differs most from that of the other members, if any differs significantly.
std::optional<std::size_t> worst_outlier(std::span<const TimePair> pairs, const std::vector<bool>& members,
                                         const Pool& pool, double threshold) {
  // Two large functions with different ratios look like outliers about equally, so prefer to keep the one whose own
  // time is unchanged. With only two left, always keep it: a change in one function is not a change of load.
  std::size_t testable = 0;
  for (std::size_t i = 0; i < pairs.size(); ++i) testable += members[i] && pairs[i].is_testable() ? 1 : 0;
  const double discount_if_unchanged = testable > 2 ? 0.8 : 1e-6;
  std::optional<std::size_t> worst;
  double farthest = 0;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Pool rest = pool.without(pairs[i]);
    if (!members[i] || !pairs[i].is_testable() || !rest.has_ratio()) continue;
    const TestResult result = test_ratio(pairs[i], threshold, rest.ratio(), rest.variance());
    if (!result.change.significant) continue;
    const double distance =
        result.distance * (compare_times(pairs[i], threshold).significant ? 1 : discount_if_unchanged);
    if (distance <= farthest) continue;
    farthest = distance;
    worst = i;
  }
  return worst;
}

/// Whether the other pairs give no reason to put this one's change down to the load. Either they have too little time
/// to estimate that from, or they stayed as they were.
bool stands_alone(const TimePair& pair, const Pool& others, const Pool& everything, double threshold) {
  constexpr double kDominantShare = 0.9;
  // One-sided, at 1%. It needs no correction for many comparisons, since only one pair can have most of the time.
  constexpr double kThresholdOfOneTest = 2.33;
  if (others.has_changed(threshold) || !everything.has_share_in(pair, 0.5)) return false;
  if (everything.has_share_in(pair, kDominantShare)) return true;
  return others.has_ratio() && !others.has_changed(1) &&
         test_ratio(pair, kThresholdOfOneTest, others.ratio(), others.variance()).change.significant;
}

}  // namespace

TimeChange compare_times(const TimePair& pair, double threshold, double baseline, double baseline_variance) {
  return test_ratio(pair, threshold, baseline, baseline_variance).change;
}

TimeChanges compare_all_times(std::span<const TimePair> pairs, bool same_load) {
  const double threshold = noise_threshold(std::ranges::count_if(pairs, &TimePair::is_testable));
  std::vector<bool> members;
  Pool everything;
  Pool pool;
  for (const TimePair& pair : pairs) {
    members.push_back(pair.matched && !same_load);
    everything.add(pair);
    if (members.back()) pool.add(pair);
  }
  // The little that two different programs share says nothing of their loads.
  constexpr double kMinMatchedShare = 0.25;
  if (!everything.has_share_in(pool, kMinMatchedShare)) {
    members.assign(pairs.size(), false);
    pool = {};
  }
  while (const std::optional<std::size_t> outlier = worst_outlier(pairs, members, pool, threshold)) {
    members[*outlier] = false;
    pool = pool.without(pairs[*outlier]);
  }

  TimeChanges changes{.baseline = pool.has_ratio() ? pool.ratio() : 1};
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Pool others = members[i] ? pool.without(pairs[i]) : pool;
    if (stands_alone(pairs[i], others, everything, threshold)) {
      changes.each.push_back(compare_times(pairs[i], threshold));
      changes.baseline = 1;
    } else if (others.has_ratio()) {
      changes.each.push_back(compare_times(pairs[i], threshold, others.ratio(), others.variance()));
    } else {
      changes.each.push_back(compare_times(pairs[i], threshold, changes.baseline));
    }
  }
  return changes;
}

}  // namespace cfgprof
