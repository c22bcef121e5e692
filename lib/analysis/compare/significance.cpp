#include "analysis/compare/significance.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace cfgprof {
namespace {

/// Two runs differ by this much in their caches and clocks, however long they are sampled.
constexpr double kMinChange = 0.03;

struct Verdict {
  TimeChange change;
  double distance = 0;  // in standard deviations
};

/// The time that a side lacks may lie where it was sampled slowly, and be only a few samples that it missed.
SampledTime with_doubt_of_lack(SampledTime time, double due) {
  if (due > time.seconds) {
    time.quantum = std::lerp(std::max(time.heaviest, time.quantum), time.quantum, time.seconds / due);
  }
  return time;
}

/// Tests how the samples fall on the two sides, which holds for few samples and unequal rates.
Verdict judge(const TimePair& pair, double threshold, double baseline, double baseline_variance) {
  Verdict verdict{{pair.before.seconds, pair.after.seconds, baseline, baseline_variance}};
  const SampledTime before = with_doubt_of_lack(pair.before, pair.after.seconds / baseline);
  const SampledTime after = with_doubt_of_lack(pair.after, pair.before.seconds * baseline);
  const Split samples{after.samples(), before.samples()};
  if (!(samples.total() > 0)) return verdict;
  const double odds_of_after = baseline * before.quantum / after.quantum;
  const double due_before = samples.total() / (1 + odds_of_after);
  const double due_after = due_before * odds_of_after;
  const double variance = (1 / due_before) + (1 / due_after);
  verdict.distance = std::abs(distance_from_share(samples, due_after / samples.total())) *
                     std::sqrt(variance / (variance + baseline_variance));

  TimeChange& change = verdict.change;
  const double least = kMinChange * baseline * change.before;
  change.noise = std::max(threshold * std::sqrt(variance + baseline_variance) * due_after * after.quantum, least);
  change.significant = pair.is_testable() && verdict.distance > threshold && std::abs(change.excess()) > least;
  return verdict;
}

/// The sums of some pairs.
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
  /// Of the ratio's logarithm.
  [[nodiscard]] double variance() const {
    return (before_variance_ / (before_ * before_)) + (after_variance_ / (after_ * after_));
  }
  [[nodiscard]] bool has_moved(double threshold) const {
    return has_ratio() && std::abs(std::log(ratio())) > threshold * std::sqrt(variance());
  }
  [[nodiscard]] bool is_dominated_by(const TimePair& pair) const {
    constexpr double kDominantShare = 0.9;
    return pair.before.seconds > kDominantShare * before_ && pair.after.seconds > kDominantShare * after_;
  }

 private:
  double before_ = 0;
  double after_ = 0;
  double before_variance_ = 0;
  double after_variance_ = 0;
  double before_samples_ = 0;
  double after_samples_ = 0;
};

/// The member that differs most from the other members, if any does beyond noise.
std::optional<std::size_t> worst_outlier(std::span<const TimePair> pairs, const std::vector<bool>& members,
                                         const Pool& pool, double threshold) {
  // Two large functions that differ accuse each other about equally. The one whose time stayed the same is believed.
  // Of the last two it always is, since one function that moved is no common change.
  std::size_t witnesses = 0;
  for (std::size_t i = 0; i < pairs.size(); ++i) witnesses += members[i] && pairs[i].is_testable() ? 1 : 0;
  const double benefit_of_doubt = witnesses > 2 ? 0.8 : 1e-6;
  std::optional<std::size_t> worst;
  double farthest = 0;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Pool rest = pool.without(pairs[i]);
    if (!members[i] || !pairs[i].is_testable() || !rest.has_ratio()) continue;
    const Verdict verdict = judge(pairs[i], threshold, rest.ratio(), rest.variance());
    if (!verdict.change.significant) continue;
    const double distance = verdict.distance * (compare_times(pairs[i], threshold).significant ? 1 : benefit_of_doubt);
    if (distance <= farthest) continue;
    farthest = distance;
    worst = i;
  }
  return worst;
}

}  // namespace

TimeChange compare_times(const TimePair& pair, double threshold, double baseline, double baseline_variance) {
  return judge(pair, threshold, baseline, baseline_variance).change;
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
  while (const std::optional<std::size_t> outlier = worst_outlier(pairs, members, pool, threshold)) {
    members[*outlier] = false;
    pool = pool.without(pairs[*outlier]);
  }

  TimeChanges changes{.baseline = pool.has_ratio() ? pool.ratio() : 1};
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Pool others = members[i] ? pool.without(pairs[i]) : pool;
    if (everything.is_dominated_by(pairs[i]) && !others.has_moved(threshold)) {
      // The rest is too little to speak for the load.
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
