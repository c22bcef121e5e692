#include "analysis/compare/odds_change.h"

#include <random>

#include "../infer/traces.h"
#include "analysis/compare/count_tests.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

/// A class of traces, each of which makes `rounds` iterations of a loop that holds one jump.
struct TraceKind {
  double in_a_run = 0;  // the mean number of traces
  int rounds = 1;
  double odds = 0;
  double weight = 1;
};
using Workload = std::vector<TraceKind>;

/// Simulates one run, through the real rows and the real fit.
EdgeEvidence one_run_of(const Workload& workload, std::mt19937& random) {
  static const TestCfg test = looped_diamond();
  const BlockId head = test.id("head");
  const BlockId rare = test.id("rare");
  const BlockId usual = test.id("usual");
  const BlockId latch = test.id("latch");
  Traces traces(test);
  for (const TraceKind& kind : workload) {
    std::bernoulli_distribution is_rare(kind.odds);
    for (int left = std::poisson_distribution(kind.in_a_run)(random); left > 0; --left) {
      std::vector<BlockId> path;
      for (int round = 0; round < kind.rounds; ++round) {
        path.insert(path.end(), {head, is_rare(random) ? rare : usual, latch});
      }
      traces.add(path, kind.weight);
    }
  }
  traces.finish(lookahead());
  return edge_evidence_of(traces.profile(), traces.module_evidence(), 1)[test.edge("head", "rare")];
}

/// The share of pairs of runs in which the jump's change is significant, in a diff that tests `jumps` jumps.
double share_significant(const Workload& before, const Workload& after, int runs, std::size_t jumps) {
  std::mt19937 random(1);
  std::vector<EdgeEvidence> old_runs;
  std::vector<EdgeEvidence> new_runs;
  for (int run = 0; run < runs; ++run) {
    old_runs.push_back(one_run_of(before, random));
    new_runs.push_back(one_run_of(after, random));
  }
  const double threshold = noise_threshold(jumps * kTestsOfAnEdge);
  double marked = 0;
  for (const EdgeEvidence& old_run : old_runs) {
    for (const EdgeEvidence& new_run : new_runs) marked += odds_distance(old_run, new_run) > threshold ? 1 : 0;
  }
  return marked / (runs * runs);
}

/// With ten jumps and a family-wise error rate of 1%, each may give a false alarm in one diff of a thousand.
void check_few_false_alarms(const Workload& before, const Workload& after) {
  constexpr std::size_t kJumps = 10;
  CHECK(share_significant(before, after, 100, kJumps) <= 0.01 / kJumps);
}

TEST_CASE("odds do not seem to change because a few traces hold most of the traversals") {
  const Workload workload = GENERATE(Workload{{40, 2, 0.2}, {1.5, 300, 0.95}}, Workload{{10, 3, 0.9}, {0.7, 100, 0}},
                                     Workload{{150, 1, 0.1}, {10, 8, 0.9}, {1, 80, 1}});
  check_few_false_alarms(workload, workload);
}

TEST_CASE("odds do not seem to change because a short run met other phases") {
  const Workload workload{{4, 40, 0.02}, {4, 40, 0.98}};
  check_few_false_alarms(workload, workload);
}

TEST_CASE("odds do not seem to change because a few traces hold most of the weight") {
  const Workload workload{{100, 1, 0.1}, {2, 1, 0.9, 200}};
  check_few_false_alarms(workload, workload);
}

TEST_CASE("odds do not seem to change because one side sampled its first phase ten times as fast") {
  check_few_false_alarms({{200, 2, 0.1, 1}, {20, 2, 0.8, 10}}, {{20, 2, 0.1, 10}, {20, 2, 0.8, 10}});
}

TEST_CASE("a change from 20% to 70% is mostly found in short runs") {
  const auto found = [](double traces, int rounds, std::size_t jumps) {
    return share_significant({{traces, rounds, 0.2}}, {{traces, rounds, 0.7}}, 15, jumps);
  };
  CHECK(found(40, 300, 5) > 0.8);   // a hot loop
  CHECK(found(100, 1, 100) > 0.8);  // passed once in a trace
  CHECK(found(150, 3, 100) > 0.8);
}

TEST_CASE("a jump that a side saw in a few traces is not compared") {
  std::mt19937 random(1);
  const EdgeEvidence thin = one_run_of({{1, 300, 0.9}}, random);
  const EdgeEvidence ample = one_run_of({{200, 10, 0.1}}, random);
  CHECK_FALSE(odds_distance(thin, ample));
  CHECK(odds_distance(ample, ample) == 0);
}

TEST_CASE("without traces, a change in the fit is significant only if ticks or flags confirm it") {
  const auto fitted = [](double probability, EdgeCounts own, EdgeCounts others) {
    return EdgeEvidence{.fitted = {.probability = probability,
                                   .interval = Interval{probability - 0.02, probability + 0.02},
                                   .origin = Origin::Inferred},
                        .own = own,
                        .others = others};
  };
  const double threshold = noise_threshold(100);
  const EdgeEvidence before =
      fitted(0.2, {.traversals = 20, .traces = 20, .ticks = 40}, {.traversals = 80, .traces = 80, .ticks = 160});
  CHECK(odds_distance(before, fitted(0.7, before.own, before.others)) < threshold);
  CHECK(odds_distance(before, fitted(0.7, {.ticks = 140}, {.ticks = 60})) > threshold);
  CHECK(odds_distance(before, fitted(0.7, {.traversals = 70, .traces = 70}, {.traversals = 30, .traces = 30})) >
        threshold);
}

}  // namespace
}  // namespace cfgprof::test
