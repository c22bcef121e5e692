// What a blend may claim about counts, and about phases that it could have missed.

#include "support/check.h"
#include "traces.h"

namespace cfgprof::test {
namespace {

constexpr double kTickPeriod = 1e7;

/// Traces of a jump that always went to `usual`, with `ticks` of them beginning in the block `where`.
FunctionProfile one_sided(const TestCfg& test, std::string_view where, int heavy_traces_of_rare) {
  Traces traces(test);
  traces.add(200, {"entry", "head", "usual", "latch", "exit"}, 30'000);
  traces.add(heavy_traces_of_rare, {"entry", "head", "rare", "latch", "exit"}, 3e6);
  const std::size_t instructions = test.cfg().instructions_of(test.id(where)).size();
  const std::uint64_t each = 200 / instructions;
  traces.add_ticks(where, each, static_cast<double>(each) * kTickPeriod);
  traces.finish(lookahead());
  return traces.profile();
}

TEST_CASE("the cheap side of a jump may have had phases that no tick fell in") {
  const TestCfg test = looped_diamond();
  const EdgeProfile cheap = one_sided(test, "usual", 0).edges[test.edge("head", "rare")];
  CHECK(cheap.probability < 0.01);
  CHECK(must(cheap.interval).high > 0.5);
  CHECK(must(cheap.count_interval).high.to_double() > 6e6);

  // Where both sides lead to the dear code, such a phase would have been seen.
  CHECK(must(one_sided(test, "latch", 0).edges[test.edge("head", "rare")].interval).high < 0.03);
}

TEST_CASE("odds that rest on one heavy trace are hardly known") {
  const TestCfg test = looped_diamond();
  const Interval interval = must(one_sided(test, "latch", 1).edges[test.edge("head", "rare")].interval);
  CHECK(interval.low < 0.1);
  CHECK(interval.high > 0.6);
}

TEST_CASE("where weights change a jump's odds by much, its interval holds the unweighted odds too") {
  const TestCfg test = looped_diamond();
  Traces traces(test);
  traces.add(1800, {"entry", "head", "usual", "latch", "exit"}, 100);
  traces.add(200, {"entry", "head", "rare", "latch", "exit"}, 225);
  traces.finish(lookahead());
  const EdgeProfile rare = traces.profile().edges[test.edge("head", "rare")];
  CHECK(rare.probability == Approx(0.2).margin(0.01));
  CHECK(must(rare.interval).low == Approx(0.08).margin(0.015));
}

Traces long_loop(const TestCfg& test) {
  std::vector<std::string> path;
  for (int round = 0; round < 50; ++round) path.insert(path.end(), {"head", "usual", "latch"});
  Traces traces(test);
  traces.add(300, path, 10'000);
  return traces;
}

TEST_CASE("a function whose entry no trace saw was entered at least once, and perhaps often") {
  const TestCfg test = looped_diamond();
  Traces traces = long_loop(test);
  traces.finish(lookahead());
  const FunctionProfile profile = traces.profile();
  CHECK(must(profile.entries_interval).low.value() == 1);
  CHECK(must(profile.entries_interval).high.value() > 10'000);
  const CountInterval loop = must(profile.blocks[index_of(test.id("head"))].count_interval);
  CHECK(loop.low.to_double() == Approx(0.6 * 150e6).epsilon(0.15));
  CHECK(loop.high.to_double() == Approx(1.65 * 150e6).epsilon(0.15));
}

TEST_CASE("holding a function's entries changes the trips of its loop, and not the loop's count") {
  const TestCfg test = looped_diamond();
  Traces traces = long_loop(test);
  traces.add(2, {"entry", "head", "usual", "latch", "exit"}, 10'000);
  traces.finish(lookahead());
  const ModuleEvidence evidence = traces.module_evidence();
  Blend fitted(traces.function(), evidence);
  fitted.fit();
  const double loop = fitted.count_of(test.id("head"));
  const double wanted = GENERATE(0.3, 0.98, 3.0) * fitted.entries();
  fitted.hold_entries(wanted);
  CHECK(fitted.entries() == Approx(wanted));
  CHECK(fitted.count_of(test.id("head")) == Approx(loop).epsilon(0.1));
}

TEST_CASE("a callee that ran more often than traces saw raises its caller's counts") {
  const TestCfg test = looped_diamond();
  Traces traces(test);
  traces.add(500, {"entry", "head", "usual", "latch", "exit"}, 1000);
  traces.finish(lookahead());
  const ModuleEvidence evidence = traces.module_evidence();
  Blend caller(traces.function(), evidence);
  const CalleeReport report{.block = test.id("usual"), .correction = 2, .weight = 3};
  caller.fit({&report, 1});
  CHECK(caller.entries() > 1.5 * 500'000);
  CHECK(caller.entries() < 2 * 500'000);
}

}  // namespace
}  // namespace cfgprof::test
