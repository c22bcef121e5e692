#include "analysis/compare/significance.h"

#include <algorithm>
#include <random>

#include "analysis/compare/sample_sizes.h"
#include "support/catch.h"

namespace cfgprof {
namespace {

SampledTime sampled(double seconds, double quantum, std::mt19937& random) {
  return {std::poisson_distribution<int>(seconds / quantum)(random) * quantum, quantum};
}

std::size_t marked(const TimeChanges& changes) { return std::ranges::count_if(changes.each, &TimeChange::significant); }

/// A function's time, or a sampling period, in the first part of a run and in the rest.
struct Phases {
  double early = 0;
  double late = 0;
};

/// Simulates the stored rows of a run whose rate changed: two for each function, each with samples from both parts.
std::vector<SampledTime> sampled_unevenly(const std::vector<Phases>& functions, Phases periods, std::mt19937& random) {
  struct Row {
    double seconds;
    std::uint64_t count;
  };
  const auto draw = [&](double mean) { return mean > 0 ? std::poisson_distribution<std::uint64_t>(mean)(random) : 0; };
  std::vector<Row> rows;
  std::vector<double> means;
  for (std::size_t row = 0; row < 2 * functions.size(); ++row) {
    const std::uint64_t early = draw(functions[row / 2].early / 2 / periods.early);
    const std::uint64_t late = draw(functions[row / 2].late / 2 / periods.late);
    rows.push_back(
        {(static_cast<double>(early) * periods.early) + (static_cast<double>(late) * periods.late), early + late});
    if (early + late > 0) means.push_back(rows.back().seconds / static_cast<double>(early + late));
  }
  const SampleSizes sizes(means);
  std::vector<SampledTime> times;
  for (std::size_t row = 0; row < rows.size(); row += 2) {
    const double seconds = rows[row].seconds + rows[row + 1].seconds;
    const double variance = sizes.variance_of(rows[row].seconds, rows[row].count) +
                            sizes.variance_of(rows[row + 1].seconds, rows[row + 1].count);
    times.push_back({seconds, seconds > 0 ? variance / seconds : sizes.heaviest(), sizes.heaviest()});
  }
  return times;
}

TEST_CASE("false alarms are rare among 100 functions, whatever the loads and rates") {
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

TEST_CASE("false alarms are rare for functions that have only a few samples") {
  constexpr int kDiffs = 3000;
  const int functions = GENERATE(1, 3, 12);
  const double quantum = GENERATE(1.0, 0.1);
  const bool same_load = GENERATE(true, false);
  std::mt19937 random(1);
  int alarms = 0;
  for (int diff = 0; diff < kDiffs; ++diff) {
    std::vector<TimePair> pairs(functions);
    for (TimePair& pair : pairs) pair = {sampled(4, 1, random), sampled(4, quantum, random)};
    if (marked(compare_all_times(pairs, same_load)) > 0) ++alarms;
  }
  CHECK(alarms <= kDiffs / 100);
}

TEST_CASE("8 samples against none are noise beside another function, and 20 are not") {
  const auto marked_with = [](double samples) {
    const std::vector<TimePair> pairs{{{samples}, {0}}, {{60}, {60}}};
    return marked(compare_all_times(pairs, true));
  };
  CHECK(marked_with(8) == 0);
  CHECK(marked_with(20) == 1);
}

TEST_CASE("false alarms are rare when the rate falls tenfold during a run") {
  constexpr int kDiffs = 500;
  constexpr Phases kHeadStart{0.002, 0.02};
  const Phases other_periods = GENERATE(Phases{0.002, 0.02}, Phases{0.002, 0.002}, Phases{0.02, 0.02});
  std::vector<Phases> functions;
  for (int rank = 1; rank <= 60; ++rank) {
    const double late_share = (rank % 4) / 3.0;
    functions.push_back({3 * (1 - late_share) / rank, 3 * late_share / rank});
  }
  std::mt19937 random(1);
  int alarms = 0;
  for (int diff = 0; diff < kDiffs; ++diff) {
    const std::vector<SampledTime> before = sampled_unevenly(functions, kHeadStart, random);
    const std::vector<SampledTime> after = sampled_unevenly(functions, other_periods, random);
    std::vector<TimePair> pairs(functions.size());
    for (std::size_t i = 0; i < pairs.size(); ++i) pairs[i] = {before[i], after[i]};
    if (marked(compare_all_times(pairs, false)) > 0) ++alarms;
  }
  CHECK(alarms <= kDiffs / 100);
}

TEST_CASE("a row's variance allows for the weights that its samples may have had") {
  std::vector<double> means(100, 1);
  CHECK(SampleSizes(means).variance_of(50, 50) == Approx(50));
  means.insert(means.end(), 10, 10);
  const SampleSizes sizes(means);
  CHECK(sizes.heaviest() == 10);
  CHECK(sizes.variance_of(40 + (3 * 10), 43) == Approx(40 + (3 * 100)));
  CHECK(sizes.variance_of(5, 1) == Approx(25));
  CHECK(sizes.variance_of(60, 2) == Approx(1800));

  means.assign(10'000, 1);
  means.insert(means.end(), {0.001, 50});
  CHECK(SampleSizes(means).variance_of(50, 50) == Approx(50));
}

TEST_CASE("a change of 8% is mostly found with 8,000 samples of a function, or twice that if the load is unknown") {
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

TEST_CASE("a change in one function is not taken for a change of load, however large") {
  const double factor = GENERATE(0.025, 3.0, 40.0, 1000.0);
  const double quantum = GENERATE(0.0005, 0.001);
  CAPTURE(factor, quantum);
  const double before = factor < 1 ? 1.2 : 0.03;
  const std::vector<TimePair> pairs{{{0.196, quantum}, {0.204, quantum}},
                                    {{before, quantum}, {before * factor, quantum}}};
  const TimeChanges changes = compare_all_times(pairs, false);
  CHECK_FALSE(changes.each[0].significant);
  CHECK(changes.each[1].significant);
}

TEST_CASE("a function with most of the time is compared directly when the small rest stayed as it was") {
  const auto changes_at = [](double quantum) {
    const std::vector<TimePair> pairs{{{1.7, quantum}, {1.1, quantum}}, {{0.27, quantum}, {0.26, quantum}}};
    return compare_all_times(pairs, false);
  };
  CHECK_FALSE(changes_at(0.007).each[0].significant);  // with so few samples, the rest may have fallen as much
  const TimeChanges changes = changes_at(0.003);
  CHECK(changes.each[0].significant);
  CHECK_FALSE(changes.each[1].significant);
  CHECK(changes.baseline == 1);
}

TEST_CASE("the little that two different programs share is not taken for their loads") {
  const std::vector<TimePair> pairs{
      {{3, 0.001}, {0, 0.001}, false}, {{0, 0.001}, {3, 0.001}, false}, {{0.02, 0.001}, {0.4, 0.001}}};
  CHECK(compare_all_times(pairs, false).baseline == 1);
}

TEST_CASE("a change of less than 3% is not significant, however many samples show it") {
  CHECK_FALSE(compare_times({{100, 1e-6}, {102, 1e-6}}, 3).significant);
  CHECK(compare_times({{100, 1e-6}, {104, 1e-6}}, 3).significant);
}

}  // namespace
}  // namespace cfgprof
