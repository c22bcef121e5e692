#include "collect/session/governor.h"

#include "collect/sources/sample_source.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds kTickCost = 30us;

/// Runs the governor for some seconds, and returns the overhead that its periods really caused.
double overhead_under(Governor& governor, int seconds, double busy_cpus, double collector_share) {
  const auto scaled = [](Nanoseconds time, double by) { return std::chrono::duration_cast<Nanoseconds>(time * by); };
  const Nanoseconds cpu = scaled(1s, busy_cpus);
  Nanoseconds added{};
  for (int second = 0; second < seconds; ++second) {
    const Nanoseconds period = governor.period(kTickCost);
    const std::int64_t ticks = cpu / period;
    const Usage usage{.elapsed = 1s,
                      .target_cpu = cpu,
                      .collector_cpu = scaled(cpu, collector_share) + scaled(1s, Governor::kIdleAllowance),
                      .samples = static_cast<std::uint64_t>(ticks),
                      .sampled_cpu = ticks * period};
    governor.account(usage, kTickCost);
    added += ticks * kTickCost + scaled(cpu, collector_share);
  }
  return static_cast<double>(added.count()) / static_cast<double>((seconds * cpu).count());
}

TEST_CASE("the governor settles at nine tenths of the budget") {
  const double budget = GENERATE(0.002, 0.01, 0.02);
  const double busy_cpus = GENERATE(1.0, 8.0, 256.0);
  const double collector_part = GENERATE(0.0, 0.25, 0.6);
  CAPTURE(budget, busy_cpus, collector_part);
  Governor governor(budget);
  overhead_under(governor, 1200, busy_cpus, collector_part * budget);
  CHECK(overhead_under(governor, 100, busy_cpus, collector_part * budget) == Approx(0.9 * budget).epsilon(0.02));
}

TEST_CASE("start-up is not charged, and a later burst of work is offset by slower sampling") {
  Governor governor(0.01);
  const Nanoseconds usual = governor.period(kTickCost);
  governor.account({.collector_cpu = Governor::kStartUpAllowance}, kTickCost);
  CHECK(governor.period(kTickCost) == usual);
  governor.account({.elapsed = 1h}, kTickCost);  // unused budget does not accumulate
  governor.account({.collector_cpu = 200ms}, kTickCost);
  CHECK(governor.period(kTickCost) < 1.5 * usual);
  CHECK(overhead_under(governor, 250, 1, 0) == Approx(0.009 - 0.2 / 250).epsilon(0.01));
}

TEST_CASE("a head start lasts until a second has been added, and does not slow sampling afterwards") {
  constexpr Nanoseconds kCostlyTick = 160us;  // as with look-ahead, so that the shortest period is no limit
  const double busy_cpus = GENERATE(0.5, 1.0, 4.0);
  CAPTURE(busy_cpus);
  const Nanoseconds settled = Governor(0.01).period(kCostlyTick);
  Governor governor(0.01, true);
  CHECK(governor.period(kCostlyTick) == Governor(0.1).period(kCostlyTick));

  const auto cpu = std::chrono::duration_cast<Nanoseconds>(100ms * busy_cpus);
  Nanoseconds added{};
  Nanoseconds used{};
  while (governor.period(kCostlyTick) < settled / 2 && used < 1min) {
    const Nanoseconds period = governor.period(kCostlyTick);
    const auto ticks = static_cast<std::uint64_t>(cpu / period);
    added += governor.account({.elapsed = 100ms,
                               .target_cpu = cpu,
                               .collector_cpu = cpu / 50,
                               .samples = ticks,
                               .sampled_cpu = ticks * period},
                              kCostlyTick);
    used += cpu;
  }
  CHECK((added >= 1s && added < 1050ms));
  CHECK((used > 8s && used < 12s));
  CHECK(governor.period(kCostlyTick) == settled);
}

TEST_CASE("an affordable tick gives over 100 samples a second, and a sample's expected cost is charged once") {
  constexpr Nanoseconds kSampleCost = 10us;
  Governor governor(0.01, false, kSampleCost);
  const Nanoseconds period = governor.period(governor.affordable_tick_cost());
  CHECK((period > 9ms && period < 10ms));
  for (int second = 0; second < 1000; ++second) {
    governor.account({.target_cpu = 1s, .collector_cpu = 100 * kSampleCost, .samples = 100, .sampled_cpu = 1s}, 50us);
  }
  CHECK(governor.period(governor.affordable_tick_cost()) == period);
}

TEST_CASE("the period keeps within its limits") {
  CHECK(Governor(1).period(kTickCost) == kMinSamplingPeriod);
  CHECK(Governor(1e-12).period(kTickCost) == kMaxSamplingPeriod);
}

}  // namespace
}  // namespace cfgprof::test
