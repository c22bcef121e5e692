#include "analysis/compare/odds_change.h"

#include <algorithm>
#include <cmath>

#include "analysis/compare/count_tests.h"
#include "analysis/infer/blend.h"

// The independent observations of a jump are traces, not passages: one trace in an odd phase of a program can hold more
// passages than all the rest. So a change must show in the raw counts, at what they are worth in traces. It must also
// show by weight, since raw counts favour what was sampled faster, and between the fitted intervals, which allow for
// the sources' biases.

namespace cfgprof {
namespace {

/// Thinner jumps could hardly ever be marked, and would only raise the threshold for the rest.
constexpr double kMinObservations = 8;

Split split_of(const EdgeEvidence& edge, double WayEvidence::* number) {
  return {edge.own.*number, edge.others.*number};
}

double observations_of(const EdgeEvidence& edge) {
  const double traces = split_of(edge, &WayEvidence::traces).total();
  return edge.is_traced ? traces : std::max(traces, split_of(edge, &WayEvidence::ticks).total());
}

bool can_be_compared(const EdgeEvidence& edge) {
  return edge.fitted.interval && edge.fitted.origin != Origin::Static && observations_of(edge) >= kMinObservations;
}

/// Counts, and how many of each kind come together.
struct ClumpedSplit {
  Split counts;
  Split clumps{1, 1};
};

/// If nothing changed, the side with the smaller clumps only happened to miss the larger ones.
double distance_in_clumps(const ClumpedSplit& before, const ClumpedSplit& after) {
  const double own = std::max({before.clumps.own, after.clumps.own, 1.0});
  const double others = std::max({before.clumps.others, after.clumps.others, 1.0});
  return distance_between({before.counts.own / own, before.counts.others / others},
                          {after.counts.own / own, after.counts.others / others});
}

/// The size of the trace that the average passage is in, if the passages are in as few traces as can be: each has one,
/// and the rest fill traces to the brim. Rows do not say how they were really spread.
double largest_clump(const WayEvidence& way) {
  if (way.passages <= 0 || way.traces <= 0) return 1;
  const double rest = std::max(way.passages - way.traces, 0.0);
  const double squares = way.traces + (rest * (std::min(way.most_in_a_trace, rest + 1) + 1));
  return std::max(squares / way.passages, way.passages / way.traces);
}

ClumpedSplit by_passages(const EdgeEvidence& edge) {
  return {split_of(edge, &WayEvidence::passages), {largest_clump(edge.own), largest_clump(edge.others)}};
}

ClumpedSplit by_weight(const EdgeEvidence& edge) {
  const Split executions = split_of(edge, &WayEvidence::executions);
  if (!(executions.total() > 0)) {
    const double worth = observations_of(edge) / edge.unevenness;
    return {{worth * edge.fitted.probability, worth * (1 - edge.fitted.probability)}};
  }
  const double scale = split_of(edge, &WayEvidence::passages).total() / executions.total();
  const Split passages{executions.own * scale, executions.others * scale};
  return {{passages.own / edge.unevenness, passages.others / edge.unevenness},
          {passages.own / std::max(edge.own.traces, 1.0), passages.others / std::max(edge.others.traces, 1.0)}};
}

double angle_of(double probability) { return std::asin(std::sqrt(std::clamp(probability, 0.0, 1.0))); }

/// On the arcsine scale, where intervals are symmetric unless 0 or 1 cuts them short.
double deviation_of(const EdgeProfile& edge) {
  const Interval interval = edge.interval.value_or(Interval{});
  const double angle = angle_of(edge.probability);
  return std::max(angle_of(interval.high) - angle, angle - angle_of(interval.low)) / kIntervalReach;
}

}  // namespace

std::optional<double> odds_distance(const EdgeEvidence& before, const EdgeEvidence& after) {
  if (!can_be_compared(before) || !can_be_compared(after)) return std::nullopt;
  const double deviation = std::hypot(deviation_of(before.fitted), deviation_of(after.fitted));
  if (!(deviation > 0)) return std::nullopt;
  const double fitted = (angle_of(after.fitted.probability) - angle_of(before.fitted.probability)) / deviation;
  const double sign = std::copysign(1, fitted);

  // Passages tell of a jump that every trace takes both ways. Otherwise the samples that met each way tell more.
  const auto samples = before.is_traced && after.is_traced ? &WayEvidence::traces : &WayEvidence::ticks;
  const double counted = std::max(sign * distance_in_clumps(by_passages(before), by_passages(after)),
                                  sign * distance_between(split_of(before, samples), split_of(after, samples)));
  const double weighed = sign * distance_in_clumps(by_weight(before), by_weight(after));
  return std::max(std::min({std::abs(fitted), counted, weighed}), 0.0);
}

}  // namespace cfgprof
