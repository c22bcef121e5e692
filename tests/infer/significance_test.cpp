#include "infer/significance.h"

#include <algorithm>
#include <catch2/catch.hpp>
#include <random>

namespace cfgprof {
namespace {

SampledTime sampled(double seconds, double quantum, std::mt19937& random) {
  return {std::poisson_distribution<int>(seconds / quantum)(random) * quantum, quantum};
}

std::size_t marked(const TimeChanges& changes) { return std::ranges::count_if(changes.each, &TimeChange::significant); }

TEST_CASE("the threshold is the normal quantile that leaves one false alarm in a hundred diffs") {
  CHECK(noise_threshold(0) == Approx(2.576).margin(0.001));
  CHECK(noise_threshold(10) == Approx(3.291).margin(0.001));
  CHECK(noise_threshold(1000) == Approx(4.417).margin(0.001));
}

TEST_CASE("sampling alone seldom marks any of 100 functions, whatever the loads and rates") {
  constexpr int kDiffs = 500;
  const double load = GENERATE(1.0, 3.0);
  const double quantum = GENERATE(0.001, 0.02);
  std::mt19937 random(1);
  int alarms = 0;
  for (int diff = 0; diff < kDiffs; ++diff) {
    std::vector<TimePair> pairs;
    for (int rank = 1; rank <= 100; ++rank) {
      pairs.push_back({sampled(1.0 / rank, 0.001, random), sampled(load / rank, quantum, random)});
    }
    if (marked(compare_all_times(pairs, load == 1)) > 0) ++alarms;
  }
  CHECK(alarms <= kDiffs / 50);
}

TEST_CASE("8% is mostly found with 8,000 samples of a function, or twice that if the load is unknown") {
  const bool same_load = GENERATE(true, false);
  const double quantum = same_load ? 5.0 / 8000 : 5.0 / 16000;
  constexpr int kDiffs = 200;
  std::mt19937 random(1);
  int found = 0;
  for (int diff = 0; diff < kDiffs; ++diff) {
    std::vector<TimePair> pairs{{sampled(5, quantum, random), sampled(5 * 1.08, quantum, random)}};
    for (int i = 0; i < 10; ++i) pairs.push_back({sampled(0.5, quantum, random), sampled(0.5, quantum, random)});
    if (compare_all_times(pairs, same_load).each[0].significant) ++found;
  }
  CHECK(found > kDiffs * 8 / 10);
}

TEST_CASE("a change of less than 3% is not marked, however certain") {
  CHECK_FALSE(compare_times({{100, 1e-6}, {102, 1e-6}}, 3).significant);
  CHECK(compare_times({{100, 1e-6}, {104, 1e-6}}, 3).significant);
}

}  // namespace
}  // namespace cfgprof
