#include "traces.h"

#include <rapidcheck.h>

#include <random>

#include "analysis/infer/trace_tallies.h"
#include "support/check.h"
#include "support/test_cfg.h"

namespace cfgprof::test {
namespace {

TEST_CASE("branch records give absolute counts, measured edges and misprediction rates") {
  const TestCfg test = looped_diamond();
  Traces traces(test);
  traces.add(600, {"entry", "head", "usual", "latch", "exit"}, 1000);
  traces.add(150, {"entry", "head", "rare", "latch", "exit"}, 1000);
  traces.add(50, {"entry", "head", "rare", "latch", "exit"}, 1000, true);
  traces.finish(branch_records());

  CHECK(traces.module_evidence().count_kind() == CountKind::Absolute);
  const FunctionProfile profile = traces.profile();
  const EdgeProfile& rare = profile.edges[test.edge("head", "rare")];
  CHECK(rare.origin == Origin::Measured);
  CHECK(rare.observed == 200);
  CHECK(rare.count.to_double() == Approx(200'000).epsilon(0.005));
  CHECK(rare.misprediction_rate == 0.25);
  CHECK(must(rare.interval).low == Approx(0.225).margin(0.005));
  CHECK(profile.edges[test.edge("head", "usual")].observed == 600);
  CHECK_FALSE(profile.edges[test.edge("head", "usual")].misprediction_rate);
  CHECK(profile.edges[test.edge("latch", "head")].probability < 0.001);
}

TEST_CASE("weights decide the odds, not the raw counts") {
  const TestCfg test = looped_diamond();
  Traces traces(test);
  traces.add(500, {"entry", "head", "usual", "latch", "exit"}, 900);
  traces.add(500, {"entry", "head", "rare", "latch", "exit"}, 100);
  traces.finish(lookahead());
  CHECK(traces.module_evidence().count_kind() == CountKind::Estimated);
  CHECK(traces.profile().edges[test.edge("head", "rare")].probability == Approx(0.1).margin(0.002));
  CHECK(traces.count_of("head") == Approx(500'000).epsilon(0.02));
}

TEST_CASE("in data of the first weighting, a jump does not seem to favour the side on which traces end early") {
  const TestCfg test = looped_diamond();
  Traces traces(test);
  traces.add(500, {"entry", "head", "usual", "latch", "exit"}, 100);
  traces.add(500, {"entry", "head", "rare"}, 900);
  traces.rows().add(TickRow{
      .at = Traces::at(traces.last_of(test.id("rare"))), .role = TickRole::TraceEnd, .tally = {500, 500, 500 * 900}});
  traces.finish(lookahead(1));
  CHECK(traces.profile().edges[test.edge("head", "rare")].probability == Approx(0.5).margin(0.03));
}

TEST_CASE("a host that samples faster has no more say, however short its traces") {
  const TestCfg test = looped_diamond();
  Traces traces(test);
  traces.add(5000, {"entry", "head", "usual", "latch", "exit"}, 10);
  traces.add(500, {"entry", "head", "rare", "latch", "exit"}, 100);
  traces.rows().add(TickRow{
      .at = Traces::at(traces.last_of(test.id("exit"))), .role = TickRole::TraceEnd, .tally = {5500, 5500, 100'000}});
  traces.finish(lookahead());
  CHECK(traces.profile().edges[test.edge("head", "rare")].probability == Approx(0.5).margin(0.01));
}

TEST_CASE("outcomes within one trace give a wider interval than as many independent ones") {
  const TestCfg test = looped_diamond();
  const auto width_with = [&](int trace_count) {
    std::vector<std::string> path;
    for (int round = 0; round < 100 / trace_count; ++round)
      path.insert(path.end(), {"head", "usual", "latch", "head", "rare", "latch"});
    Traces traces(test);
    traces.add(trace_count, path, 1000);
    traces.finish(lookahead());
    const Interval interval = must(traces.profile().edges[test.edge("head", "rare")].interval);
    return interval.high - interval.low;
  };
  CHECK(width_with(2) > 2 * width_with(100));
}

TEST_CASE("a jump's interval is no narrower than its traces allow, however many outcomes they hold") {
  const TestCfg test = looped_diamond();
  std::vector<std::string> path;
  for (int round = 0; round < 100; ++round)
    path.insert(path.end(), {"head", "usual", "latch", "head", "rare", "latch"});
  Traces traces(test);
  traces.add(5, path, 1000);
  traces.finish(lookahead());
  const Interval interval = must(traces.profile().edges[test.edge("head", "rare")].interval);
  CHECK(interval.low < 0.3);
  CHECK(interval.high > 0.7);
}

TEST_CASE("a range across an unconditional jump, or from within an instruction, is dropped and counted") {
  const TestCfg test{{"entry", "last"}, {"skipped", "entry"}, {"after", "last"}};
  Traces traces(test);
  const auto range = [&](ElfAddress start, std::string_view last) {
    traces.rows().count_range(kModule, Traces::at(start).offset, Traces::at(traces.last_of(test.id(last))).offset, 1e6);
  };
  traces.add(10, {"entry", "last"}, 1000);
  range(test.cfg().block(test.id("skipped")).range.start, "after");
  range(test.cfg().address + 1, "entry");
  traces.finish(branch_records());
  CHECK(traces.profile().dropped_ranges == 2);
  CHECK(traces.count_of("entry") == Approx(10'000).epsilon(0.01));
  CHECK(traces.count_of("after") == 0);
}

TEST_CASE("code that no trace reached keeps its estimate, and stays cold") {
  const TestCfg test{{"entry", "exit"}, {"cold", "left"}, {"cold", "right"},
                     {"entry", "cold"}, {"left", "exit"}, {"right", "exit"}};
  Traces traces(test);
  traces.add(1000, {"entry", "exit"}, 1000);
  traces.finish(branch_records());
  const EdgeProfile unseen = traces.profile().edges[test.edge("cold", "left")];
  CHECK(unseen.origin == Origin::Static);
  CHECK(unseen.probability == Approx(unseen.static_probability).margin(0.01));
  CHECK(traces.count_of("cold") < 1000);
}

TEST_CASE("a landing pad is as hot as it was seen, however the throwing block ends") {
  TestCfg test{{"entry", "pad"}};
  test.cfg().edges[0].kind = EdgeKind::Exception;
  test.cfg().blocks[1].is_landing_pad = true;
  test.cfg().blocks[0].end = GENERATE(BlockEnd::Return, BlockEnd::NoReturn);
  const int caught = GENERATE(0, 100);
  Traces traces(test);
  traces.add(1000, {"entry"}, 1000);
  traces.add(caught, {"pad"}, 1000);
  traces.finish(lookahead());
  CHECK(traces.count_of("pad") == Approx(1000 * caught).epsilon(0.05).margin(10));
  CHECK(traces.profile().edges[0].origin != Origin::Measured);
}

TEST_CASE("long loops whose ends no trace saw keep their own counts") {
  const TestCfg test{
      {"entry", "first"}, {"first", "first"}, {"first", "second"}, {"second", "second"}, {"second", "exit"}};
  const double ratio = GENERATE(0.001, 1.0, 50.0);
  Traces traces(test);
  traces.add(300, std::vector<std::string>(500, "first"), 1e4);
  traces.add(300, std::vector<std::string>(500, "second"), 1e4 * ratio);
  traces.finish(lookahead());
  CHECK(traces.count_of("first") == Approx(1.5e9).epsilon(0.1));
  CHECK(traces.count_of("second") == Approx(1.5e9 * ratio).epsilon(0.1));
}

TEST_CASE("time that the timer sampled adds to time that was traced") {
  const TestCfg test = looped_diamond();
  const auto count_with = [&](bool traced, bool timed) {
    Traces traces(test);
    const auto add_ticks = [&] {
      for (const char* block : {"head", "usual", "latch"}) traces.add_ticks(block, 100, 1e8);
    };
    if (traced) {
      traces.add(1200, {"head", "usual", "latch", "head", "usual", "latch"}, 6.5e5);
      add_ticks();
      traces.finish(lookahead());
    }
    if (timed) {
      add_ticks();
      traces.finish({.kind = SourceKind::Timer});
    }
    return traces.count_of("usual");
  };
  CHECK(count_with(true, true) == Approx(count_with(true, false) + count_with(false, true)).epsilon(0.25));
}

TEST_CASE("a counter of instructions makes the counts add up to it") {
  const TestCfg test = looped_diamond();
  Traces traces(test);
  for (const char* block : {"head", "usual", "latch"}) traces.add_ticks(block, 100, 1e7);
  traces.finish({.kind = SourceKind::Counter, .unit = PeriodUnit::Instructions});
  double instructions = 0;
  for (const BlockProfile& block : traces.profile().blocks) instructions += 4 * block.count.to_double();
  CHECK(traces.module_evidence().count_kind() == CountKind::Absolute);
  CHECK(instructions == Approx(12e7));
}

TEST_CASE("an indirect jump that was seen to go elsewhere needs another recovery") {
  const TestCfg test{{"entry", "a"}, {"entry", "b"}, {"entry", "c"}, {"a", "d"}};
  const std::string target = GENERATE("b", "d");
  Traces traces(test);
  traces.rows().count_branch(Traces::at(traces.last_of(test.id("entry"))),
                             Traces::at(test.cfg().block(test.id(target)).range.start), 1, 0);
  traces.finish(lookahead());
  CHECK(lacks_seen_edges(test.cfg(), traces.module_evidence()) == (target == "d"));
}

TEST_CASE("traces cut from a random walk give its odds and its counts") {
  CHECK(rc::check([] {
    const double rare = *rc::gen::inRange(1, 100) / 100.0;
    const double again = *rc::gen::inRange(1, 100) / 100.0;
    std::mt19937 random(*rc::gen::arbitrary<std::uint32_t>());
    const TestCfg test = looped_diamond(rare, again);
    Traces traces(test);
    std::vector<BlockId> path;
    double heads = 0;
    for (BlockId block = test.cfg().entry; heads < 5000;) {
      path.push_back(block);
      heads += block == test.id("head") ? 1 : 0;
      const Block& at = test.cfg().block(block);
      if (at.edge_count == 0 || path.size() == 20) {
        traces.add(path, 100);
        path.clear();
      }
      if (at.edge_count == 0) {
        block = test.cfg().entry;
      } else {
        const bool first = std::bernoulli_distribution(test.probabilities()[at.first_edge].to_double())(random);
        block = must(test.cfg().edges[at.first_edge + (first ? 0 : 1)].to);
      }
    }
    traces.finish(lookahead());
    const FunctionProfile profile = traces.profile();
    RC_ASSERT(std::abs(profile.edges[test.edge("head", "rare")].probability - rare) < 0.04);
    RC_ASSERT(std::abs(profile.edges[test.edge("latch", "head")].probability - again) < 0.04);
    RC_ASSERT(std::abs(traces.count_of("head") / (100 * heads) - 1) < 0.05);
  }));
}

}  // namespace
}  // namespace cfgprof::test
