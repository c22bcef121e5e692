#include "analysis/infer/posterior.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace cfgprof {
namespace {

/// How many observations the static estimate of a two-way jump is worth.
constexpr double kPriorWorth = 1;
/// Most jumps nearly always go one way, so a single traced outcome says more than the estimate.
constexpr double kPriorWorthBesideTraces = 0.1;
constexpr double kMinPosteriorCurvature = 1e-6;

struct Likelihood {
  double logarithm;
  Parabola parabola;
};

/// Lambert's W of e^x.
double wright_omega(double x) {
  if (x < -20) return std::exp(x);
  double omega = x > 1 ? x - std::log(x) : std::log1p(std::exp(x));
  for (int round = 0; round < 3; ++round) omega *= (1 + x - std::log(omega)) / (1 + omega);
  return omega;
}

/// The reading's unknown factor is set to its most likely value, which Lambert's W gives in closed form.
Likelihood likelihood_of(const Reading& reading, double count) {
  const double variance = reading.variance;
  // Few events leave the factor uncertain, and its mean then lies above its most likely value.
  const double uncertainty = variance / (1 + (variance * reading.events));
  const double log_expected =
      std::log(std::max(count * reading.exposure, std::numeric_limits<double>::min())) + (uncertainty / 2);
  const double omega = wright_omega(log_expected + std::log(variance) + (variance * reading.events));
  const double fitted = omega / variance;
  const double slope = reading.events - fitted;
  const double log_factor = slope * variance;
  const double misfit = reading.events > 0 ? reading.events * std::log(fitted / reading.events) : 0;
  return {.logarithm = reading.worth * (misfit + slope - (log_factor * slope / 2)),
          .parabola = {.slope = reading.worth * slope, .curvature = reading.worth * fitted / (1 + omega)}};
}

}  // namespace

Posterior::Posterior(const FlowNetwork& network, const Observations& observations)
    : graph_(network.graph), readings_(observations.readings), support_(network.prior.size()) {
  for (std::size_t edge = 0; edge < network.arc_of_edge.size(); ++edge) {
    support_[network.arc_of_edge[edge]] += observations.outcomes[edge].worth;
  }
  for (std::size_t block = 0; block < observations.exits.size(); ++block) {
    support_[network.arc_of_exit[block]] += observations.exits[block].worth;
  }
  for (std::uint32_t node = 0; node < graph_.node_count(); ++node) {
    const auto arcs = graph_.arcs_from(node);
    const bool traced =
        observations.is_traced && std::ranges::any_of(arcs, [&](std::uint32_t arc) { return support_[arc] > 0; });
    const double worth =
        traced ? kPriorWorthBesideTraces : kPriorWorth * std::sqrt(static_cast<double>(arcs.size()) / 2);
    for (const std::uint32_t arc : arcs) support_[arc] += worth * network.prior[arc];
  }
}

LocalModel Posterior::at(std::vector<double> counts, std::vector<double> probabilities) const {
  LocalModel model{.counts = std::move(counts),
                   .probabilities = std::move(probabilities),
                   .nodes = std::vector<Parabola>(graph_.node_count()),
                   .arcs = std::vector<Parabola>(graph_.arc_count())};
  for (const Reading& reading : readings_) {
    const Likelihood likelihood = likelihood_of(reading, model.counts[index_of(reading.block)]);
    model.log_posterior += likelihood.logarithm;
    model.nodes[index_of(reading.block)].slope += likelihood.parabola.slope;
    model.nodes[index_of(reading.block)].curvature += likelihood.parabola.curvature;
  }
  for (std::uint32_t node = 0; node < graph_.node_count(); ++node) {
    double total = 0;
    for (const std::uint32_t arc : graph_.arcs_from(node)) total += support_[arc];
    for (const std::uint32_t arc : graph_.arcs_from(node)) {
      const double expected = total * model.probabilities[arc];
      model.log_posterior += support_[arc] * std::log(model.probabilities[arc]);
      // Where readings hold an arc below its support, they bend the posterior as much as the support pulls.
      model.arcs[arc] = {.slope = support_[arc] - expected,
                         .curvature = std::max({expected, support_[arc], kMinPosteriorCurvature})};
    }
  }
  return model;
}

}  // namespace cfgprof
