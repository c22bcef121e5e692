#include "analysis/balance/call_levels.h"

#include <rapidcheck.h>

#include <algorithm>

#include "support/check.h"

namespace cfgprof::test {
namespace {

TEST_CASE("of a cycle of calls, the lightest does not count for the levels") {
  CHECK(call_levels(4, {{0, 1, 5}, {1, 2, 1}, {2, 0, 9}, {3, 3, 7}}) == std::vector<std::uint32_t>{1, 0, 2, 0});
}

TEST_CASE("without cycles, every caller is above its callees") {
  CHECK(rc::check([] {
    const std::uint32_t functions = *rc::gen::inRange(2U, 30U);
    std::vector<WeightedCall> calls;
    for (int count = *rc::gen::inRange(0, 80); count > 0; --count) {
      const std::uint32_t caller = *rc::gen::inRange(1U, functions);
      calls.push_back({caller, *rc::gen::inRange(0U, caller), static_cast<double>(*rc::gen::inRange(0, 10))});
    }
    const std::vector<std::uint32_t> levels = call_levels(functions, calls);
    RC_ASSERT(std::ranges::all_of(calls,
                                  [&](const WeightedCall& call) { return levels[call.caller] > levels[call.callee]; }));
    RC_ASSERT(std::ranges::max(levels) < functions);
  }));
}

}  // namespace
}  // namespace cfgprof::test
