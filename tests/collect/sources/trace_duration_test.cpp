#include "collect/lookahead/trace_duration.h"

#include <catch2/catch.hpp>
#include <functional>
#include <random>

#include "collect/sources/calibration.h"

namespace cfgprof::test {
namespace {

constexpr double kInstruction = 0.1;

/// The duration of the last of many traces of a loop, in which `skips` says whether a jump is taken.
double duration_of_loop(const std::function<bool(int round)>& skips) {
  TraceDuration duration;
  double last = 0;
  for (int trace = 0; trace < 50; ++trace) {
    std::vector<TraceBranch> branches;
    for (int round = 0; round < 120; ++round) {
      if (skips(round)) branches.push_back({0x1010, 0x1020});
      branches.push_back({0x1030, 0x1000});
    }
    const TraceHeader header{.first = 0x1000, .steps = 1500, .branch_count = static_cast<__u32>(branches.size())};
    last = duration.nanoseconds(header, branches, kInstruction);
  }
  return last;
}

TEST_CASE("a jump with a pattern costs little once it is learnt, and a random one costs much") {
  std::mt19937 random(1);
  const double steady = duration_of_loop([](int) { return true; });
  CHECK(duration_of_loop([](int round) { return round % 4 < 2; }) == Approx(steady).epsilon(0.2));
  CHECK(duration_of_loop([&](int) { return random() % 2 == 0; }) > 2.5 * steady);
}

TEST_CASE("a dependency chain costs nothing until it outlasts the other work") {
  TraceDuration duration;
  const auto with_chain = [&](__u32 cycles) {
    return duration.nanoseconds({.steps = 2000, .chained_cycles = cycles}, {}, kInstruction);
  };
  CHECK(with_chain(200) == with_chain(0));
  CHECK(with_chain(200'000) == Approx(2 * with_chain(100'000)).epsilon(0.01));
}

TEST_CASE("traces that all end early still give about the right time per instruction") {
  TraceDuration duration;
  const auto pace = [&](__u32 steps) { return duration.nanoseconds({.steps = steps}, {}, kInstruction) / steps; };
  CHECK(pace(5) < 3 * pace(2000));
}

TEST_CASE("the core's speed is measured") { CHECK(CoreSpeed().nanoseconds() > 0.01); }

}  // namespace
}  // namespace cfgprof::test
