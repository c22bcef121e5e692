#include "infer/fit.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "graph/propagate.h"
#include "infer/newton_system.h"
#include "infer/posterior.h"

namespace cfgprof {
namespace {

constexpr int kMostSteps = 40;
constexpr int kMostHalvings = 8;
/// In multiplications, for all the steps on one function.
constexpr double kMostWork = 5e8;
/// In the log-posterior, where one standard deviation costs 0.5.
constexpr double kNegligibleGain = 0.002;
constexpr double kLongestLogStep = 3;
constexpr double kLeastProbability = 1e-12;

void normalise(const Digraph& graph, std::vector<double>& weights) {
  for (std::uint32_t node = 0; node < graph.node_count(); ++node) {
    double total = 0;
    for (const std::uint32_t arc : graph.arcs_from(node)) total += weights[arc];
    for (const std::uint32_t arc : graph.arcs_from(node)) {
      weights[arc] = std::max(weights[arc] / total, kLeastProbability);
    }
  }
}

class Fit {
 public:
  Fit(const FlowNetwork& network, const Observations& observations)
      : network_(network), graph_(network.graph), readings_(observations.readings), posterior_(network, observations) {}

  [[nodiscard]] FittedFlow run() const {
    LocalModel model = first_guess();
    NewtonSystem system(graph_, model);
    const double affordable = kMostWork / std::max(system.work_for_a_step(), 1.0);
    for (int steps = 1; steps <= kMostSteps && steps < affordable; ++steps) {
      const std::optional<Step> step = system.step(model);
      std::optional<LocalModel> better = step ? search_along(model, *step) : std::nullopt;
      if (!better) break;
      const double gain = better->log_posterior - model.log_posterior;
      model = std::move(*better);
      if (gain < kNegligibleGain) break;
    }
    const auto variances = affordable > 1 ? system.variances(model) : std::nullopt;
    std::vector<double> certainty = variances ? certainty_from(model, *variances) : certainty_without_readings();
    return {std::move(model.counts), std::move(model.probabilities), std::move(certainty)};
  }

 private:
  /// For each node, a rough count for each arc into it: by its own readings, or by what its successors need.
  [[nodiscard]] std::vector<double> demand() const {
    std::vector<double> events(graph_.node_count());
    std::vector<double> exposure(graph_.node_count());
    for (const Reading& reading : readings_) {
      events[index_of(reading.block)] += reading.events;
      exposure[index_of(reading.block)] += reading.exposure;
    }
    std::vector<double> arcs_in(graph_.node_count());
    for (const std::uint32_t to : graph_.targets) {
      if (to != Digraph::kOutside) ++arcs_in[to];
    }
    std::vector<double> demand(graph_.node_count());
    for (const std::uint32_t node : network_.nest.order | std::views::reverse) {
      double onward = 0;
      for (const std::uint32_t arc : graph_.arcs_from(node)) {
        if (graph_.targets[arc] != Digraph::kOutside) onward += demand[graph_.targets[arc]];
      }
      const double own = events[node] > 0 ? events[node] / exposure[node] : 0;
      demand[node] = std::max(own, onward) / std::max(arcs_in[node], 1.0);
    }
    return demand;
  }

  [[nodiscard]] LocalModel first_guess() const {
    double events = 0;
    double exposure = 0;
    for (const Reading& reading : readings_) {
      events += reading.events;
      exposure += reading.exposure;
    }
    const double unnoticed = 1 / exposure;  // a count at which the whole function would have one event
    const std::vector<double> wanted = demand();
    std::vector<double> probabilities = posterior_.support();
    for (std::uint32_t arc = 0; arc < graph_.arc_count(); ++arc) {
      const std::uint32_t to = graph_.targets[arc];
      probabilities[arc] *= unnoticed + (to == Digraph::kOutside ? 0 : wanted[to]);
    }
    normalise(graph_, probabilities);

    std::vector<double> counts = propagate(graph_, network_.nest, probabilities);
    double expected = 0;
    for (const Reading& reading : readings_) expected += counts[index_of(reading.block)] * reading.exposure;
    for (double& count : counts) count *= events / expected;
    return posterior_.at(std::move(counts), std::move(probabilities));
  }

  [[nodiscard]] std::optional<LocalModel> search_along(const LocalModel& from, const Step& step) const {
    for (int halvings = 0; halvings <= kMostHalvings; ++halvings) {
      LocalModel candidate = moved(from, step, std::ldexp(1, -halvings));
      if (candidate.log_posterior > from.log_posterior) return candidate;
    }
    return std::nullopt;
  }

  /// Only the probabilities take the step. Counts are propagated from them, so every candidate conserves flow exactly,
  /// and are then scaled so that the well-observed ones land where the step wants them.
  [[nodiscard]] LocalModel moved(const LocalModel& from, const Step& step, double length) const {
    const auto bounded = [&](double change) { return std::clamp(length * change, -kLongestLogStep, kLongestLogStep); };
    std::vector<double> probabilities = from.probabilities;
    for (std::uint32_t arc = 0; arc < graph_.arc_count(); ++arc)
      probabilities[arc] *= std::exp(bounded(step.arcs[arc]));
    normalise(graph_, probabilities);

    std::vector<double> counts = propagate(graph_, network_.nest, probabilities);
    double log_scale = 0;
    double weight = 0;
    for (std::uint32_t node = 0; node < graph_.node_count(); ++node) {
      if (!std::isnormal(counts[node]) || !std::isnormal(from.counts[node])) continue;
      log_scale +=
          from.nodes[node].curvature * (std::log(from.counts[node] / counts[node]) + bounded(step.nodes[node]));
      weight += from.nodes[node].curvature;
    }
    const double scale = std::exp(log_scale / weight);
    for (double& count : counts) count *= scale;
    return posterior_.at(std::move(counts), std::move(probabilities));
  }

  /// After n outcomes, the logarithm of a probability p has the variance (1 - p) / (n p).
  [[nodiscard]] std::vector<double> certainty_from(const LocalModel& model, std::span<const double> variances) const {
    const std::vector<double>& probabilities = model.probabilities;
    std::vector<double> certainty(graph_.arc_count());
    for (std::uint32_t node = 0; node < graph_.node_count(); ++node) {
      if (graph_.arcs_from(node).size() < 2) continue;
      // The variance of a probability near 1 is lost in rounding, but equals that of the other arcs' sum.
      const std::uint32_t likeliest =
          std::ranges::max(graph_.arcs_from(node), {}, [&](std::uint32_t arc) { return probabilities[arc]; });
      double rest = 0;
      double variance_of_rest = 0;
      for (const std::uint32_t arc : graph_.arcs_from(node)) {
        if (arc == likeliest) continue;
        const double probability = probabilities[arc];
        certainty[arc] = (1 - probability) / (probability * variances[arc]);
        rest += probability;
        variance_of_rest += probability * probability * variances[arc];
      }
      certainty[likeliest] = rest * probabilities[likeliest] / variance_of_rest;
    }
    return certainty;
  }

  [[nodiscard]] std::vector<double> certainty_without_readings() const {
    std::vector<double> certainty(graph_.arc_count());
    for (std::uint32_t node = 0; node < graph_.node_count(); ++node) {
      double total = 0;
      for (const std::uint32_t arc : graph_.arcs_from(node)) total += posterior_.support()[arc];
      for (const std::uint32_t arc : graph_.arcs_from(node)) certainty[arc] = total;
    }
    return certainty;
  }

  const FlowNetwork& network_;
  const Digraph& graph_;
  const std::vector<Reading>& readings_;
  Posterior posterior_;
};

}  // namespace

FittedFlow fit_flow(const FlowNetwork& network, const Observations& observations) {
  return Fit(network, observations).run();
}

}  // namespace cfgprof
