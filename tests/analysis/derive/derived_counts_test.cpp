#include "analysis/derive/call_counts.h"
#include "analysis/derive/call_graph_builder.h"
#include "analysis/derive/line_counts.h"
#include "analysis/derive/loop_trips.h"
#include "support/check.h"
#include "support/test_profile.h"

namespace cfgprof::test {
namespace {

CountInterval between(std::uint64_t low, std::uint64_t high) { return {Frequency(low), Frequency(high)}; }

/// A site that calls `callee` 1,000 times, give or take half.
CallProfile call_of(const std::string& callee, bool is_indirect, std::uint64_t sightings, double traces) {
  CallProfile call{.is_indirect = is_indirect,
                   .count = Frequency(1000),
                   .count_interval = between(500, 1500),
                   .targets = {{.function = {.name = callee}, .share = 1, .observed = sightings, .traces = traces}}};
  share_out(call);
  return call;
}

TEST_CASE("a direct call's target has the call's interval, and an indirect one's is as wide as its traces leave it") {
  const CallTarget named = call_of("f", false, 0, 0).targets.front();
  CHECK(named.count_interval == between(500, 1500));
  CHECK_FALSE(named.share_interval);

  const CallTarget seen = call_of("f", true, 900, 3).targets.front();
  CHECK(seen.share_interval.value_or(Interval{}).low == Approx(0.525).margin(0.002));
  CHECK(seen.count_interval == between(262, 1500));
}

TEST_CASE("in a call graph a profiled function's calls are its own entries, and another's the sum of its arcs") {
  CallGraphBuilder builder;
  builder.add({.function = {.name = "main"},
               .share = 0.6,
               .entries = {Frequency(1), between(1, 40)},
               .calls = {call_of("work", false, 9, 9), call_of("puts", false, 9, 9), call_of("puts", false, 9, 9)},
               .is_unsampled_cold = {false, false, false}});
  builder.add({.function = {.name = "work"}, .share = 0.4, .entries = {Frequency(900), between(800, 1100)}});
  const CallGraph graph = std::move(builder).finish(std::nullopt);
  REQUIRE(graph.nodes.size() == 3);
  CHECK(graph.nodes[0].calls.interval == between(1, 40));
  CHECK(graph.nodes[1].calls.value == Frequency(900));
  CHECK(graph.nodes[1].calls.interval == between(800, 1100));
  CHECK(graph.nodes[2].calls.value == Frequency(2000));
  CHECK(graph.nodes[2].calls.interval == between(1000, 3000));
  CHECK(graph.arcs.front().count_interval == between(1000, 3000));
}

TEST_CASE("a line may have run as often as any of its blocks may have") {
  FunctionProfile function = test_profile({{"first", "second"}}, {100, 90});
  function.blocks[0].count_interval = between(80, 120);
  function.blocks[1].count_interval = between(10, 700);
  function.source.positions = {{.line = 5}};
  function.source.position_of.assign(function.cfg.instructions.size(), 0);
  CHECK(count_lines(function).at(0).count_interval == between(80, 700));
}

LoopTrips loop_left_with(Interval exit) {
  const TestCfg graph{{"entry", "body"}, {"body", "body", 0.99}, {"body", "exit", 0.01}};
  FunctionProfile function = test_profile(graph, {100, 10'000, 100});
  function.loops = {.loops = {{.header = block_id(1)}}, .innermost = {std::nullopt, LoopId{0}, std::nullopt}};
  function.blocks[1].count_interval = between(8000, 12'000);
  function.edges[graph.edge("body", "body")].observed = 700;
  function.edges[graph.edge("body", "exit")].interval = exit;
  const std::vector<LoopTrips> trips = trips_of_loops(function);
  REQUIRE(trips.size() == 1);
  return trips.front();
}

TEST_CASE("a loop's trips are a lower bound unless they are known within a factor of two") {
  const LoopTrips known = loop_left_with({0.008, 0.0125});
  CHECK(known.value == Approx(100));
  CHECK(known.interval.low == Approx(80));
  CHECK(known.interval.high == Approx(125));
  CHECK(known.observed == 700);
  CHECK_FALSE(known.is_lower_bound);

  const LoopTrips bound = loop_left_with({0, 0.03});
  CHECK(bound.value == Approx(1 / 0.03));
  CHECK(bound.interval.high == 12'000);
  CHECK(bound.is_lower_bound);
}

}  // namespace
}  // namespace cfgprof::test
