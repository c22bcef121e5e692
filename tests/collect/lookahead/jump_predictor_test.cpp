#include "collect/lookahead/jump_predictor.h"

#include <functional>
#include <random>

#include "support/check.h"

namespace cfgprof::test {
namespace {

using Pattern = std::function<bool(std::uint64_t round)>;

/// Traces a loop with a jump for each pattern, at random moments, and returns the share of each jump's runs that were
/// mispredicted.
std::vector<double> miss_rates_of(const std::vector<Pattern>& patterns, std::size_t branches_of_trace = 300) {
  constexpr std::uint64_t kStart = 0x401000;
  constexpr std::uint64_t kSpacing = 40;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat
  JumpPredictor predictor;
  std::vector<double> rates(patterns.size() + 1);
  double rounds = 0;
  for (int trace = 0; trace < 1000; ++trace) {
    std::vector<TraceBranch> branches;
    for (std::uint64_t round = random() >> 8; branches.size() < branches_of_trace; ++round) {
      for (std::size_t i = 0; i < patterns.size(); ++i) {
        if (patterns[i](round)) branches.push_back({kStart + (kSpacing * i), kStart + (kSpacing * i) + 20});
      }
      branches.push_back({kStart + (kSpacing * patterns.size()), kStart});
      ++rounds;
    }
    const std::vector<std::uint8_t> misses = predictor.mispredictions_in(7, {.first = kStart}, branches);
    for (std::size_t i = 0; i < branches.size(); ++i) rates[(branches[i].from - kStart) / kSpacing] += misses.at(i);
  }
  for (double& rate : rates) rate /= rounds;
  return rates;
}

/// A function of the round alone, so that two jumps can share it.
Pattern by_chance(double odds, std::uint64_t seed = 0) {
  return [=](std::uint64_t round) {
    std::uint64_t mixed = (round + (seed << 56)) * 0x9e3779b97f4a7c15;
    for (int i = 0; i < 2; ++i) mixed = (mixed ^ (mixed >> 31)) * 0xbf58476d1ce4e5b9;
    return static_cast<double>(mixed >> 11) < odds * 0x1p53;
  };
}

TEST_CASE("a jump that follows a pattern is predicted") {
  const std::uint64_t period = GENERATE(1, 2, 3, 7, 16, 40);
  CAPTURE(period);
  CHECK(miss_rates_of({[=](std::uint64_t round) { return round % period == 0; }})[0] < 0.01);
  CHECK(miss_rates_of({[=](std::uint64_t round) { return by_chance(0.5)(round % (5 * period)); }})[0] < 0.02);
}

TEST_CASE("a random jump is missed about as often as it goes the rarer way") {
  const double odds = GENERATE(0.05, 0.2, 0.5, 0.8, 0.95);
  const std::size_t branches = GENERATE(20, 300);
  CAPTURE(odds, branches);
  const std::vector<double> rates = miss_rates_of({by_chance(odds)}, branches);
  const double rarer = std::min(odds, 1 - odds);
  CHECK(rates[0] > 0.8 * rarer);
  CHECK(rates[0] < std::min(1.5 * rarer, 0.55));
  CHECK(rates[1] == 0);
}

TEST_CASE("a jump that repeats an earlier one is predicted, and one beside it is not") {
  const std::vector<double> rates = miss_rates_of({by_chance(0.5), by_chance(0.5), by_chance(0.5, 1)});
  CHECK(rates[0] == Approx(0.5).margin(0.05));
  CHECK(rates[1] < 0.02);
  CHECK(rates[2] == Approx(0.5).margin(0.05));
}

}  // namespace
}  // namespace cfgprof::test
