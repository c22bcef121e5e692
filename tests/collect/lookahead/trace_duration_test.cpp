#include <functional>
#include <random>

#include "collect/lookahead/weights/trace_weigher.h"
#include "support/catch.h"

namespace cfgprof::test {
namespace {

/// The duration of the last of many traces of a loop, in which `skips` says whether a jump is taken.
double duration_of_loop(const std::function<bool(int round)>& skips) {
  WorkCounter counter;
  double last = 0;
  for (int trace = 0; trace < 50; ++trace) {
    std::vector<TraceBranch> branches;
    for (int round = 0; round < 120; ++round) {
      if (skips(round)) branches.push_back({0x1010, 0x1020});
      branches.push_back({0x1030, 0x1000});
    }
    const TraceHeader header{.first = 0x1000, .steps = 1500, .branch_count = static_cast<__u32>(branches.size())};
    last = duration_of(counter.work_of(header, branches), {});
  }
  return last;
}

TEST_CASE("a jump with a pattern costs little once it is learnt, and a random one costs much") {
  std::mt19937 random(1);
  const double steady = duration_of_loop([](int) { return true; });
  CHECK(duration_of_loop([](int round) { return round % 4 < 2; }) == Approx(steady).epsilon(0.2));
  CHECK(duration_of_loop([&](int) { return random() % 2 == 0; }) > 2.5 * steady);
}

TEST_CASE("a dependency chain costs next to nothing until it outlasts the other work") {
  const auto with_chain = [](double cycles) { return duration_of({.steps = 2000, .chained_cycles = cycles}, {}); };
  CHECK(with_chain(50) == Approx(with_chain(0)).epsilon(0.01));
  CHECK(with_chain(200'000) == Approx(2 * with_chain(100'000)).epsilon(0.01));
}

TEST_CASE("traces that all end early still give about the right time per instruction") {
  const auto executed = [](double steps) {
    return steps * TraceWeigher().weigh({.work = {.steps = steps}, .period = 1e6, .speed = {0.1, 100, 50}}).first;
  };
  CHECK(3 * executed(5) > executed(2000));
}

}  // namespace
}  // namespace cfgprof::test
