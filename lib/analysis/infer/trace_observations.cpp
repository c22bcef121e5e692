#include <algorithm>
#include <cmath>

#include "analysis/infer/observations.h"

namespace cfgprof {
namespace {

/// The intraclass correlation between outcomes of one jump within one trace.
constexpr double kCorrelationInTrace = 0.3;
/// The number of consecutive instructions in a trace whose measurements share one error.
constexpr double kCorrelatedInstructions = 200;

/// Mean trace lengths, in instructions. Between them, the correction for short traces goes from none to full.
constexpr double kFullTrace = 3000;
constexpr double kShortTrace = 270;
/// Added to a measurement's variance: code just before an early end is overcounted, and code after it undercounted.
constexpr double kVarianceOfShortTraces = 0.1;

/// The systematic error of a source's traces. docs/internals/estimates.md says how these figures were found.
struct SourceError {
  /// See `Measurement::variance`. A source that samples by time oversamples slow code.
  double variance;
  /// See `Observations::max_effective_size`.
  double max_effective_size;
  /// See `Observations::count_variance`.
  double count_variance;
};

SourceError error_of_source(const Source& source) {
  if (source.unit == PeriodUnit::TakenBranches)
    return {.variance = 0.002, .max_effective_size = 1e6, .count_variance = 0.002};
  return {.variance = 0.02, .max_effective_size = 600, .count_variance = 0.07};
}

/// Kish's effective sample size, with each trace as a cluster: n / (1 + (mean cluster size - 1) * correlation).
double effective_size_of(const Traversals& traversals) {
  return traversals.count / (1 + (((traversals.count / traversals.traces) - 1) * kCorrelationInTrace));
}

/// Gives a jump one effective sample size, and divides it among the edges by their executions. The size comes from a
/// weighted mean over the edges, in which rare edges weigh most, since their noise dominates that of the odds.
void find_outcomes(std::span<const Traversals> edges, std::span<Outcomes> outcomes) {
  double total = 0;
  for (const Traversals& edge : edges) total += edge.executions;
  if (total == 0) return;
  constexpr double kMinEdgeWeight = 0.001;
  double weighted_executions_per_outcome = 0;
  double total_weight = 0;
  for (const Traversals& edge : edges) {
    if (edge.executions == 0) continue;
    const double edge_weight = 1 + kMinEdgeWeight - (edge.executions / total);
    weighted_executions_per_outcome += edge_weight * edge.executions / effective_size_of(edge);
    total_weight += edge_weight;
  }
  const double effective_size = total * total_weight / weighted_executions_per_outcome;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    outcomes[i] = {.seen = Frequency::from_double(edges[i].count).value(),
                   .effective_count = effective_size * edges[i].executions / total};
  }
}

/// From 0 where traces reach their full length, to 1 where short traces have most of the weight.
double shortness_of(const Cfg& cfg, const TraceTallies& tallies, double endings) {
  double instructions = 0;
  for (std::size_t block = 0; block < cfg.blocks.size(); ++block) {
    instructions += tallies.blocks[block].executions * cfg.blocks[block].instruction_count;
  }
  if (instructions == 0) return 0;
  return std::clamp((endings / instructions - 1 / kFullTrace) / (1 / kShortTrace - 1 / kFullTrace), 0.0, 1.0);
}

/// For data of the first weighting, which overweighted the traces that a system call cut short, so that jumps seem to
/// favour the edge that leads to one. Raw counts do not depend on what follows, so this interpolates towards their
/// proportions.
void correct_for_short_traces(std::span<Traversals> successors, double shortness) {
  Traversals all;
  for (const Traversals& successor : successors) {
    all.count += successor.count;
    all.executions += successor.executions;
  }
  if (all.count == 0) return;
  for (Traversals& successor : successors) {
    successor.executions = std::lerp(successor.executions, all.executions * successor.count / all.count, shortness);
  }
}

void add_block_outcomes(const Block& block, const Traversals& seen, const TraceTallies& tallies, double shortness,
                        std::span<Outcomes> of_edges, Outcomes& of_exit) {
  const auto edges = std::span(tallies.edges).subspan(block.first_edge, block.edge_count);
  std::vector<Traversals> successors(edges.begin(), edges.end());
  if (exits_function(block) && !successors.empty()) {
    successors.push_back(seen);
    for (const Traversals& edge : edges)
      successors.back().executions = std::max(successors.back().executions - edge.executions, 0.0);
  } else {
    correct_for_short_traces(successors, shortness);
  }
  std::vector<Outcomes> outcomes(successors.size());
  find_outcomes(successors, outcomes);
  std::ranges::copy(std::span(outcomes).first(edges.size()), of_edges.begin() + block.first_edge);
  if (outcomes.size() > edges.size()) of_exit = outcomes.back();
}

double visits_in_a_trace(const Traversals& block) { return block.count > 0 ? block.count / block.traces : 1; }

/// The weight of each block's measurement. Blocks that one trace passes share its error, so together
/// `kCorrelatedInstructions` count as one measurement. So does each loop, however short, since its speed is its own.
std::vector<double> measurement_weights(const AnalysedFunction& function, const TraceTallies& tallies) {
  const LoopForest& loops = function.estimate.loops;
  const auto region_of = [&](std::size_t block) {
    return loops.innermost[block] ? index_of(*loops.innermost[block]) + 1 : 0;
  };
  const auto instructions_in_a_trace = [&](std::size_t block) {
    return function.cfg.blocks[block].instruction_count * visits_in_a_trace(tallies.blocks[block]);
  };
  const auto importance_of = [&](std::size_t block) {
    return instructions_in_a_trace(block) * std::sqrt(std::max(tallies.blocks[block].traces, 1.0));
  };

  std::vector<double> region_importance(loops.loops.size() + 1);
  for (std::size_t block = 0; block < tallies.blocks.size(); ++block)
    region_importance[region_of(block)] += importance_of(block);
  std::vector<double> weights(tallies.blocks.size());
  for (std::size_t block = 0; block < weights.size(); ++block) {
    weights[block] = std::clamp(instructions_in_a_trace(block) / kCorrelatedInstructions,
                                importance_of(block) / region_importance[region_of(block)], 1.0);
  }
  return weights;
}

}  // namespace

void observe_traces(const AnalysedFunction& function, const TraceTallies& tallies, const Source& source,
                    double traced_share, Observations& observations) {
  const SourceError error = error_of_source(source);
  observations.is_traced = true;
  observations.exits.resize(tallies.blocks.size());
  observations.max_effective_size = error.max_effective_size;
  observations.count_variance = error.count_variance;

  double count = 0;
  double executions = 0;
  for (const Traversals& block : tallies.blocks) {
    count += block.count;
    executions += block.executions;
  }
  observations.shortness = shortness_of(function.cfg, tallies, tallies.endings);
  const double old_shortness = shortness_of(function.cfg, tallies, tallies.first_weighting_endings);
  const std::vector<double> weights = measurement_weights(function, tallies);
  for (std::size_t index = 0; index < weights.size(); ++index) {
    const Traversals& seen = tallies.blocks[index];
    const double exposure = seen.count > 0 ? seen.traces / seen.executions : count / executions;
    observations.measurements.push_back({.block = block_id(index),
                                         .events = seen.traces,
                                         .exposure = exposure * traced_share,
                                         .variance = error.variance + (observations.shortness * kVarianceOfShortTraces),
                                         .weight = weights[index]});
    add_block_outcomes(function.cfg.blocks[index], seen, tallies, old_shortness, observations.outcomes,
                       observations.exits[index]);
  }
}

}  // namespace cfgprof
