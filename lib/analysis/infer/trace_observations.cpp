#include "analysis/infer/trace_observations.h"

#include <algorithm>
#include <cmath>

namespace cfgprof {
namespace {

/// The correlation between two outcomes of one jump in one trace.
constexpr double kResemblance = 0.3;
/// The instructions of a trace that share one error.
constexpr double kStretch = 200;

/// In instructions. Between these mean lengths, weights go from unharmed to wholly those of short traces.
constexpr double kFullTrace = 3000;
constexpr double kShortTrace = 270;
/// Added to a reading's: what comes just before an early end is counted too high, and what follows it too low.
constexpr double kVarianceOfShortTraces = 0.1;

/// How far a source's traces can be trusted. docs/internals/estimates.md says how these figures were found.
struct Trust {
  /// Of the logarithm of a reading's error: a source that ticks by time over-samples slow code.
  double variance;
  /// No number of outcomes averages that bias away.
  double most_certainty;
};

Trust trust_in(const Source& source) {
  if (source.unit == PeriodUnit::TakenBranches) return {.variance = 0.002, .most_certainty = 1e6};
  return {.variance = 0.03, .most_certainty = 600};
}

/// As a number of independent observations.
double worth_of(const Passages& passages) {
  return passages.count / (1 + (((passages.count / passages.traces) - 1) * kResemblance));
}

/// The rarer an edge, the more its own noise is that of the jump's odds.
void find_outcomes(std::span<const Passages> edges, std::span<Outcomes> outcomes) {
  double total = 0;
  for (const Passages& edge : edges) total += edge.executions;
  if (total == 0) return;
  constexpr double kMinSay = 0.001;
  double executions_for_one = 0;
  double say = 0;
  for (const Passages& edge : edges) {
    if (edge.executions == 0) continue;
    const double own_say = 1 + kMinSay - (edge.executions / total);
    executions_for_one += own_say * edge.executions / worth_of(edge);
    say += own_say;
  }
  const double worth = total * say / executions_for_one;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    outcomes[i] = {.seen = Frequency::from_double(edges[i].count).value(),
                   .worth = worth * edges[i].executions / total};
  }
}

/// From 0 where traces run their full length, to 1 where most of the weight is that of short ones.
double shortness_of(const Cfg& cfg, const TraceTallies& tallies) {
  double instructions = 0;
  for (std::size_t block = 0; block < cfg.blocks.size(); ++block) {
    instructions += tallies.blocks[block].executions * cfg.blocks[block].instruction_count;
  }
  if (instructions == 0) return 0;
  return std::clamp((tallies.endings / instructions - 1 / kFullTrace) / (1 / kShortTrace - 1 / kFullTrace), 0.0, 1.0);
}

/// A trace fills its tick's time however short it is, so by their weights, jumps seem to favour the side on which
/// traces end. Plain numbers of passages do not depend on what follows them.
void level_weights(std::span<Passages> ways, double shortness) {
  Passages all;
  for (const Passages& way : ways) {
    all.count += way.count;
    all.executions += way.executions;
  }
  if (all.count == 0) return;
  for (Passages& way : ways) {
    way.executions = std::lerp(way.executions, all.executions * way.count / all.count, shortness);
  }
}

void add_ways_out(const Block& block, const Passages& seen, const TraceTallies& tallies, double shortness,
                  std::span<Outcomes> of_edges, Outcomes& of_exit) {
  const auto edges = std::span(tallies.edges).subspan(block.first_edge, block.edge_count);
  std::vector<Passages> ways(edges.begin(), edges.end());
  if (leaves(block) && !ways.empty()) {
    ways.push_back(seen);
    for (const Passages& edge : edges) ways.back().executions = std::max(ways.back().executions - edge.executions, 0.0);
  } else {
    level_weights(ways, shortness);
  }
  std::vector<Outcomes> outcomes(ways.size());
  find_outcomes(ways, outcomes);
  std::ranges::copy(std::span(outcomes).first(edges.size()), of_edges.begin() + block.first_edge);
  if (outcomes.size() > edges.size()) of_exit = outcomes.back();
}

double visits_in_a_trace(const Passages& block) { return block.count > 0 ? block.count / block.traces : 1; }

/// For each block. One trace passes many blocks, which then have the same error. So a stretch of instructions is worth
/// one reading, and so is each loop however short, since it can run for long at a pace of its own.
std::vector<double> reading_worths(const AnalysedFunction& function, const TraceTallies& tallies) {
  const LoopForest& loops = function.estimate.loops;
  const auto region_of = [&](std::size_t block) {
    return loops.innermost[block] ? index_of(*loops.innermost[block]) + 1 : 0;
  };
  const auto stretch_of = [&](std::size_t block) {
    return function.cfg.blocks[block].instruction_count * visits_in_a_trace(tallies.blocks[block]);
  };
  const auto say_of = [&](std::size_t block) {
    return stretch_of(block) * std::sqrt(std::max(tallies.blocks[block].traces, 1.0));
  };

  std::vector<double> region_says(loops.loops.size() + 1);
  for (std::size_t block = 0; block < tallies.blocks.size(); ++block) region_says[region_of(block)] += say_of(block);
  std::vector<double> worths(tallies.blocks.size());
  for (std::size_t block = 0; block < worths.size(); ++block) {
    worths[block] = std::clamp(stretch_of(block) / kStretch, say_of(block) / region_says[region_of(block)], 1.0);
  }
  return worths;
}

}  // namespace

void observe_traces(const AnalysedFunction& function, const TraceTallies& tallies, const Source& source,
                    double traced_share, Observations& observations) {
  const Trust trust = trust_in(source);
  observations.is_traced = true;
  observations.exits.resize(tallies.blocks.size());
  observations.most_certainty = trust.most_certainty;

  double count = 0;
  double executions = 0;
  for (const Passages& block : tallies.blocks) {
    count += block.count;
    executions += block.executions;
  }
  const double shortness = shortness_of(function.cfg, tallies);
  const std::vector<double> worths = reading_worths(function, tallies);
  for (std::size_t index = 0; index < worths.size(); ++index) {
    const Passages& seen = tallies.blocks[index];
    const double exposure = seen.count > 0 ? seen.traces / seen.executions : count / executions;
    observations.readings.push_back({.block = block_id(index),
                                     .events = seen.traces,
                                     .exposure = exposure * traced_share,
                                     .variance = trust.variance + (shortness * kVarianceOfShortTraces),
                                     .worth = worths[index]});
    add_ways_out(function.cfg.blocks[index], seen, tallies, shortness, observations.outcomes,
                 observations.exits[index]);
  }
}

}  // namespace cfgprof
