#include "analysis/infer/posterior.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace cfgprof {
namespace {

/// The pseudo-counts that the static estimate of a two-way jump contributes.
constexpr double kPriorSize = 1;
/// The same for a jump with traced outcomes. Most jumps nearly always go one way, so one outcome outweighs the
/// estimate.
constexpr double kPriorSizeWithTraces = 0.1;
constexpr double kMinPosteriorCurvature = 1e-6;

struct Likelihood {
  double logarithm;
  Parabola parabola;
};

/// The Wright omega function, W(e^x) with Lambert's W, by three Newton iterations.
double wright_omega(double x) {
  if (x < -20) return std::exp(x);
  double omega = x > 1 ? x - std::log(x) : std::log1p(std::exp(x));
  for (int round = 0; round < 3; ++round) omega *= (1 + x - std::log(omega)) / (1 + omega);
  return omega;
}

/// The profile likelihood of `count`: the measurement's log-normal factor is set to its mode, which has a closed form.
Likelihood likelihood_of(const Measurement& measurement, double count) {
  const double variance = measurement.variance;
  // Correct for skew: with few events the factor is uncertain, and its mean lies above its mode.
  const double uncertainty = variance / (1 + (variance * measurement.events));
  const double log_expected =
      std::log(std::max(count * measurement.exposure, std::numeric_limits<double>::min())) + (uncertainty / 2);
  const double omega = wright_omega(log_expected + std::log(variance) + (variance * measurement.events));
  const double fitted = omega / variance;
  const double slope = measurement.events - fitted;
  const double log_factor = slope * variance;
  const double log_ratio = measurement.events > 0 ? measurement.events * std::log(fitted / measurement.events) : 0;
  return {.logarithm = measurement.weight * (log_ratio + slope - (log_factor * slope / 2)),
          .parabola = {.slope = measurement.weight * slope, .curvature = measurement.weight * fitted / (1 + omega)}};
}

}  // namespace

Posterior::Posterior(const FlowNetwork& network, const Observations& observations)
    : graph_(network.graph), measurements_(observations.measurements), concentration_(network.prior.size()) {
  for (std::size_t edge = 0; edge < network.arc_of_edge.size(); ++edge) {
    concentration_[network.arc_of_edge[edge]] += observations.outcomes[edge].effective_count;
  }
  for (std::size_t block = 0; block < observations.exits.size(); ++block) {
    concentration_[network.arc_of_exit[block]] += observations.exits[block].effective_count;
  }
  for (std::uint32_t node = 0; node < graph_.node_count(); ++node) {
    const auto arcs = graph_.arcs_from(node);
    const bool traced =
        observations.is_traced && std::ranges::any_of(arcs, [&](std::uint32_t arc) { return concentration_[arc] > 0; });
    const double prior_size =
        traced ? kPriorSizeWithTraces : kPriorSize * std::sqrt(static_cast<double>(arcs.size()) / 2);
    for (const std::uint32_t arc : arcs) concentration_[arc] += prior_size * network.prior[arc];
  }
}

LocalModel Posterior::at(std::vector<double> counts, std::vector<double> probabilities) const {
  LocalModel model{.counts = std::move(counts),
                   .probabilities = std::move(probabilities),
                   .nodes = std::vector<Parabola>(graph_.node_count()),
                   .arcs = std::vector<Parabola>(graph_.arc_count())};
  for (const Measurement& measurement : measurements_) {
    const Likelihood likelihood = likelihood_of(measurement, model.counts[index_of(measurement.block)]);
    model.log_posterior += likelihood.logarithm;
    model.nodes[index_of(measurement.block)].slope += likelihood.parabola.slope;
    model.nodes[index_of(measurement.block)].curvature += likelihood.parabola.curvature;
  }
  for (std::uint32_t node = 0; node < graph_.node_count(); ++node) {
    double total = 0;
    for (const std::uint32_t arc : graph_.arcs_from(node)) total += concentration_[arc];
    for (const std::uint32_t arc : graph_.arcs_from(node)) {
      const double expected = total * model.probabilities[arc];
      model.log_posterior += concentration_[arc] * std::log(model.probabilities[arc]);
      // Use the larger curvature, since measurements can hold an arc far below what its own outcomes suggest.
      model.arcs[arc] = {.slope = concentration_[arc] - expected,
                         .curvature = std::max({expected, concentration_[arc], kMinPosteriorCurvature})};
    }
  }
  return model;
}

}  // namespace cfgprof
