#include "analysis/compare/odds_change.h"

#include <algorithm>
#include <cmath>

#include "analysis/compare/count_tests.h"
#include "analysis/infer/intervals.h"

// The independent observations of a jump are traces, not traversals: one trace from an unusual phase of a program can
// hold more traversals than all the rest. So a change must pass three tests, and gets the smallest of their z-scores:
// 1. The raw counts, with each trace as a cluster.
// 2. The weighted counts, since raw counts favour the phases that were sampled faster.
// 3. The fitted probabilities, whose intervals allow for each source's bias.

namespace cfgprof {
namespace {

/// A jump with fewer observations could hardly be significant, and testing it would raise the threshold for the rest.
constexpr double kMinObservations = 8;

Split split_of(const EdgeEvidence& edge, double EdgeCounts::* number) {
  return {edge.own.*number, edge.others.*number};
}

double observations_of(const EdgeEvidence& edge) {
  const double traces = split_of(edge, &EdgeCounts::traces).total();
  return edge.is_traced ? traces : std::max(traces, split_of(edge, &EdgeCounts::ticks).total());
}

bool can_be_compared(const EdgeEvidence& edge) {
  return edge.fitted.interval && edge.fitted.origin != Origin::Static && observations_of(edge) >= kMinObservations;
}

/// Counts, with the size of the clusters in which each category was observed.
struct ClusteredSplit {
  Split counts;
  Split cluster_sizes{1, 1};
};

/// Divides both sides by the larger cluster size, since under the null hypothesis they share one distribution of sizes.
double clustered_distance(const ClusteredSplit& before, const ClusteredSplit& after) {
  const double own = std::max({before.cluster_sizes.own, after.cluster_sizes.own, 1.0});
  const double others = std::max({before.cluster_sizes.others, after.cluster_sizes.others, 1.0});
  return distance_between({before.counts.own / own, before.counts.others / others},
                          {after.counts.own / own, after.counts.others / others});
}

/// An upper bound on the size-weighted mean cluster size, since rows do not record how traversals were spread over
/// traces. In the worst case each trace has one traversal, and the rest fill as few traces as possible.
double max_cluster_size(const EdgeCounts& edge) {
  if (edge.traversals <= 0 || edge.traces <= 0) return 1;
  const double rest = std::max(edge.traversals - edge.traces, 0.0);
  const double squares = edge.traces + (rest * (std::min(edge.max_per_trace, rest + 1) + 1));
  return std::max(squares / edge.traversals, edge.traversals / edge.traces);
}

ClusteredSplit by_traversals(const EdgeEvidence& edge) {
  return {split_of(edge, &EdgeCounts::traversals), {max_cluster_size(edge.own), max_cluster_size(edge.others)}};
}

ClusteredSplit by_weight(const EdgeEvidence& edge) {
  const Split executions = split_of(edge, &EdgeCounts::executions);
  if (!(executions.total() > 0)) {
    const double effective_size = observations_of(edge) / edge.design_effect;
    return {{effective_size * edge.fitted.probability, effective_size * (1 - edge.fitted.probability)}};
  }
  const double scale = split_of(edge, &EdgeCounts::traversals).total() / executions.total();
  const Split traversals{executions.own * scale, executions.others * scale};
  return {{traversals.own / edge.design_effect, traversals.others / edge.design_effect},
          {traversals.own / std::max(edge.own.traces, 1.0), traversals.others / std::max(edge.others.traces, 1.0)}};
}

double angle_of(double probability) { return std::asin(std::sqrt(std::clamp(probability, 0.0, 1.0))); }

/// The standard deviation on the arcsine scale, where intervals are symmetric unless they are clipped at 0 or 1.
double deviation_of(const EdgeProfile& edge) {
  const Interval interval = edge.interval.value_or(Interval{});
  const double angle = angle_of(edge.probability);
  return std::max(angle_of(interval.high) - angle, angle - angle_of(interval.low)) / kIntervalZScore;
}

}  // namespace

std::optional<double> odds_distance(const EdgeEvidence& before, const EdgeEvidence& after) {
  if (!can_be_compared(before) || !can_be_compared(after)) return std::nullopt;
  const double deviation = std::hypot(deviation_of(before.fitted), deviation_of(after.fitted));
  if (!(deviation > 0)) return std::nullopt;
  const double fitted = (angle_of(after.fitted.probability) - angle_of(before.fitted.probability)) / deviation;
  const double sign = std::copysign(1, fitted);

  // If every trace takes both edges, only the traversals show a change. Otherwise the samples on each edge have more
  // power.
  const auto samples = before.is_traced && after.is_traced ? &EdgeCounts::traces : &EdgeCounts::ticks;
  const double counted = std::max(sign * clustered_distance(by_traversals(before), by_traversals(after)),
                                  sign * distance_between(split_of(before, samples), split_of(after, samples)));
  const double weighted = sign * clustered_distance(by_weight(before), by_weight(after));
  return std::max(std::min({std::abs(fitted), counted, weighted}), 0.0);
}

}  // namespace cfgprof
