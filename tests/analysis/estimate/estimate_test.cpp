#include "analysis/estimate/estimate.h"

#include <rapidcheck.h>

#include "graph/infrequent.h"
#include "support/check.h"
#include "support/random_cfg.h"

namespace cfgprof::test {
namespace {

using Operation = BranchTest::Operation;

Block& block(TestCfg& test, std::string_view name) { return test.cfg().blocks[index_of(test.id(name))]; }

double probability(const TestCfg& test, std::string_view from, std::string_view to) {
  return estimate(test.cfg(), Strategy::Heuristic).probabilities[test.edge(from, to)].to_double();
}

FunctionProfile profile_of(const TestCfg& test, Strategy strategy) {
  return static_profile({test.cfg(), estimate(test.cfg(), strategy)}, kDefaultInfrequentShare);
}

TestCfg diamond() { return {{"entry", "taken"}, {"entry", "other"}, {"taken", "join"}, {"other", "join"}}; }

double taken_after(const BranchTest& branch) {
  TestCfg test = diamond();
  block(test, "entry").test = branch;
  return probability(test, "entry", "taken");
}

TEST_CASE("a loop is more likely to repeat than to end") {
  const TestCfg test{{"entry", "body"}, {"body", "body"}, {"body", "exit"}};
  CHECK(probability(test, "body", "body") > 0.75);
}

TEST_CASE("what a jump tests moves its probability, and the opposite test moves it the other way") {
  const auto [unlikely, likely, width, constant] = GENERATE(table<Condition, Condition, int, int>({
      {Condition::Equal, Condition::NotEqual, 8, 0},
      {Condition::Equal, Condition::NotEqual, 4, 42},
      {Condition::Negative, Condition::NotNegative, 4, 0},
      {Condition::Less, Condition::GreaterOrEqual, 4, 0},
      {Condition::Overflow, Condition::NoOverflow, 4, 1},
  }));
  BranchTest branch{.condition = unlikely,
                    .operation = Operation::Compare,
                    .width = static_cast<std::uint8_t>(width),
                    .right_is_constant = true,
                    .constant = constant};
  CHECK(taken_after(branch) < taken_after({}));
  branch.condition = likely;
  CHECK(taken_after(branch) > taken_after({}));
}

TEST_CASE("paths to a call that never returns, or into a cold part, are rare") {
  TestCfg test{{"entry", "check"}, {"entry", "work"}, {"check", "log"},
               {"check", "die"},   {"log", "die"},    {"work", "exit"}};
  SECTION("a call that never returns, a few blocks later") { block(test, "die").end = BlockEnd::NoReturn; }
  SECTION("cold part") { block(test, "check").in_cold_part = true; }
  CHECK(probability(test, "entry", "check") < 0.001);
  CHECK(probability(test, "check", "log") > 0.05);
  CHECK(profile_of(test, Strategy::Heuristic).blocks[index_of(test.id("die"))].infrequent);
}

TEST_CASE("a block that returns hardly ever throws, though that is its only edge") {
  TestCfg test{{"entry", "pad"}};
  block(test, "entry").end = BlockEnd::Return;
  test.cfg().edges[0].kind = EdgeKind::Exception;
  CHECK(probability(test, "entry", "pad") < 1e-5);
  CHECK(profile_of(test, Strategy::Heuristic).blocks[index_of(test.id("pad"))].infrequent);
}

TEST_CASE("a switch favours the targets that have more cases") {
  TestCfg test{{"entry", "a"}, {"entry", "b"}, {"entry", "c"}};
  test.cfg().edges[test.edge("entry", "c")].cases = 4;
  CHECK(probability(test, "entry", "a") == Approx(0.25));
  CHECK(probability(test, "entry", "c") == Approx(0.5));
}

TEST_CASE("the entry block counts 2^20 even when it heads a loop") {
  const TestCfg test{{"entry", "entry"}, {"entry", "exit"}};
  const FunctionProfile profile = profile_of(test, Strategy::Heuristic);
  CHECK(profile.blocks[0].count == StaticEstimate::kEntry);
  CHECK(profile.blocks[1].count.to_double() == Approx(profile.edges[1].count.to_double()).margin(1));
}

TEST_CASE("the uniform strategy treats all blocks alike, and all ways out of one") {
  const TestCfg test{{"entry", "body"}, {"body", "body"}, {"body", "exit"}};
  const FunctionProfile profile = profile_of(test, Strategy::Uniform);
  for (const BlockProfile& each : profile.blocks) {
    CHECK(each.count == StaticEstimate::kEntry);
    CHECK_FALSE(each.infrequent);
  }
  CHECK(profile.edges[test.edge("body", "body")].probability == 0.5);
  CHECK(profile.loops.loops.size() == 1);
}

TEST_CASE("in any graph, a block's probabilities sum to exactly 1 and each call returns once") {
  CHECK(rc::check([](std::uint32_t seed) {
    const Cfg cfg = random_cfg(seed, *rc::gen::inRange(2U, 30U)).cfg();
    const StaticEstimate result = estimate(cfg, Strategy::Heuristic);
    for (const Block& each : cfg.blocks) {
      Frequency sum;
      for (const Probability share : std::span(result.probabilities).subspan(each.first_edge, each.edge_count)) {
        sum += Frequency(Probability::kScale) * share;
      }
      RC_ASSERT(sum.value() == (each.edge_count > 0 ? Probability::kScale : 0));
    }
    RC_ASSERT(result.frequencies.back().value() == StaticEstimate::kEntry.value());
  }));
}

}  // namespace
}  // namespace cfgprof::test
