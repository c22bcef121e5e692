#include "analysis/infer/fit.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <utility>

#include "analysis/infer/long_loops.h"
#include "analysis/infer/newton_system.h"
#include "analysis/infer/posterior.h"
#include "graph/propagate.h"

namespace cfgprof {
namespace {

constexpr int kMaxSteps = 40;
constexpr int kMaxHalvings = 8;
/// The multiplications allowed for all Newton steps on one function.
constexpr double kMaxMultiplications = 5e8;
/// The fit has converged when a step raises the log-posterior by less. An error of one standard deviation costs 0.5.
constexpr double kNegligibleGain = 0.002;
constexpr double kMaxLogStep = 3;
constexpr double kMinProbability = 1e-12;
constexpr double kMinEvents = 1e-3;
constexpr int kMaxLoopAdjustments = 3;
constexpr double kEventsOfUnseenBlock = 0.1;

void normalise(const Digraph& graph, std::vector<double>& weights) {
  for (std::uint32_t node = 0; node < graph.node_count(); ++node) {
    double total = 0;
    for (const std::uint32_t arc : graph.arcs_from(node)) total += weights[arc];
    for (const std::uint32_t arc : graph.arcs_from(node)) {
      weights[arc] = std::max(weights[arc] / total, kMinProbability);
    }
  }
}

/// For each node, the count that its own measurements give (events over exposure); 0 if they have no events.
std::vector<double> measured_counts(std::uint32_t nodes, std::span<const Measurement> measurements) {
  std::vector<double> counts(nodes);
  std::vector<double> exposure(nodes);
  for (const Measurement& measurement : measurements) {
    counts[index_of(measurement.block)] += measurement.events;
    exposure[index_of(measurement.block)] += measurement.exposure;
  }
  for (std::uint32_t node = 0; node < nodes; ++node) {
    if (counts[node] > 0) counts[node] /= exposure[node];
  }
  return counts;
}

/// Maximises the posterior by Newton's method with a backtracking line search, from the better of two starting points.
class Fit {
 public:
  Fit(const FlowNetwork& network, const Observations& observations)
      : network_(network),
        graph_(network.graph),
        measurements_(observations.measurements),
        measured_(measured_counts(graph_.node_count(), measurements_)),
        posterior_(network, observations),
        long_loops_(network) {}

  [[nodiscard]] FittedFlow run() const {
    LocalModel model = guess_from_measurements();
    if (LocalModel other = guess_from_outcomes(); other.log_posterior > model.log_posterior) model = std::move(other);
    NewtonSystem system(graph_, model);
    const auto variances = improve(system, model) ? system.variances(model) : std::nullopt;
    FittedFlow flow{.effective_sizes =
                        variances ? effective_sizes_from(model, variances->arcs) : effective_sizes_from_outcomes()};
    for (std::uint32_t node = 0; node < graph_.node_count(); ++node) {
      const double own = model.nodes[node].curvature + kMinEvents;
      flow.effective_events.push_back(variances && variances->nodes[node] > 0 ? 1 / variances->nodes[node] : own);
    }
    flow.counts = std::move(model.counts);
    flow.probabilities = std::move(model.probabilities);
    return flow;
  }

  void run_from(FittedFlow& flow) const {
    LocalModel model = posterior_.at(std::move(flow.counts), std::move(flow.probabilities));
    NewtonSystem system(graph_, model);
    improve(system, model);
    flow.counts = std::move(model.counts);
    flow.probabilities = std::move(model.probabilities);
  }

 private:
  /// Returns false if the system is too large for even one step.
  bool improve(NewtonSystem& system, LocalModel& model) const {
    const double max_steps = kMaxMultiplications / std::max(system.work_for_a_step(), 1.0);
    for (int steps = 1; steps <= kMaxSteps && steps < max_steps; ++steps) {
      const std::optional<Step> step = system.step(model);
      std::optional<LocalModel> better = step ? search_along(model, *step) : std::nullopt;
      if (!better) break;
      const double gain = better->log_posterior - model.log_posterior;
      model = std::move(*better);
      if (gain < kNegligibleGain) break;
    }
    return max_steps > 1;
  }

  /// For each node, a rough count for each incoming arc: from its own measurements or its successors', whichever is
  /// more.
  [[nodiscard]] std::vector<double> inflow_per_arc() const {
    std::vector<double> arcs_in(graph_.node_count());
    for (const std::uint32_t to : graph_.targets) {
      if (to != Digraph::kOutside) ++arcs_in[to];
    }
    std::vector<double> inflow_per_arc(graph_.node_count());
    for (const std::uint32_t node : network_.nest.order | std::views::reverse) {
      double onward = 0;
      for (const std::uint32_t arc : graph_.arcs_from(node)) {
        if (graph_.targets[arc] != Digraph::kOutside) onward += inflow_per_arc[graph_.targets[arc]];
      }
      inflow_per_arc[node] = std::max(measured_[node], onward) / std::max(arcs_in[node], 1.0);
    }
    return inflow_per_arc;
  }

  /// Normalises the weights to probabilities, and returns the counts that they imply, up to a constant factor.
  std::vector<double> propagate_towards(std::span<const double> wanted, std::vector<double>& weights) const {
    for (int round = 0;; ++round) {
      normalise(graph_, weights);
      std::vector<double> counts = propagate(graph_, network_.nest, weights);
      if (round == kMaxLoopAdjustments || !long_loops_.adjust_exits(counts, wanted, weights)) return counts;
    }
  }

  /// A starting point from the branch outcomes alone. It is close to the optimum when there are many of them.
  [[nodiscard]] LocalModel guess_from_outcomes() const {
    const double unseen = kEventsOfUnseenBlock / std::ranges::max(measurements_, {}, &Measurement::exposure).exposure;
    std::vector<double> wanted = measured_;
    std::ranges::replace(wanted, 0.0, unseen);
    std::vector<double> probabilities = posterior_.concentration();
    std::vector<double> counts = propagate_towards(wanted, probabilities);
    return scaled_to_measurements(std::move(counts), std::move(probabilities));
  }

  [[nodiscard]] LocalModel scaled_to_measurements(std::vector<double> counts, std::vector<double> probabilities) const {
    double events = 0;
    double expected = 0;
    for (const Measurement& measurement : measurements_) {
      events += measurement.weight * measurement.events;
      expected += measurement.weight * counts[index_of(measurement.block)] * measurement.exposure;
    }
    for (double& count : counts) count *= events / expected;
    return posterior_.at(std::move(counts), std::move(probabilities));
  }

  /// A starting point that favours the arcs into blocks with high measured counts.
  [[nodiscard]] LocalModel guess_from_measurements() const {
    double exposure = 0;
    for (const Measurement& measurement : measurements_) exposure += measurement.exposure;
    const double detection_limit = 1 / exposure;  // a count at which the whole function would have one event
    const std::vector<double> wanted = inflow_per_arc();
    std::vector<double> probabilities = posterior_.concentration();
    for (std::uint32_t arc = 0; arc < graph_.arc_count(); ++arc) {
      const std::uint32_t to = graph_.targets[arc];
      probabilities[arc] *= detection_limit + (to == Digraph::kOutside ? 0 : wanted[to]);
    }
    normalise(graph_, probabilities);

    std::vector<double> counts = propagate(graph_, network_.nest, probabilities);
    return scaled_to_measurements(std::move(counts), std::move(probabilities));
  }

  [[nodiscard]] std::optional<LocalModel> search_along(const LocalModel& from, const Step& step) const {
    for (int halvings = 0; halvings <= kMaxHalvings; ++halvings) {
      LocalModel candidate = take_step(from, step, std::ldexp(1, -halvings));
      if (candidate.log_posterior > from.log_posterior) return candidate;
    }
    return std::nullopt;
  }

  /// Applies the step to the probabilities only. Counts are propagated from them, so every candidate conserves flow
  /// exactly, and are then scaled to match the step's counts in a mean that is weighted by curvature.
  [[nodiscard]] LocalModel take_step(const LocalModel& from, const Step& step, double length) const {
    const auto bounded = [&](double change) { return std::clamp(length * change, -kMaxLogStep, kMaxLogStep); };
    std::vector<double> probabilities = from.probabilities;
    for (std::uint32_t arc = 0; arc < graph_.arc_count(); ++arc)
      probabilities[arc] *= std::exp(bounded(step.arcs[arc]));
    std::vector<double> wanted = from.counts;
    for (std::uint32_t node = 0; node < graph_.node_count(); ++node)
      wanted[node] *= std::exp(bounded(step.nodes[node]));

    std::vector<double> counts = propagate_towards(wanted, probabilities);
    double log_scale = 0;
    double weight = 0;
    for (std::uint32_t node = 0; node < graph_.node_count(); ++node) {
      if (!std::isnormal(counts[node]) || !std::isnormal(from.counts[node])) continue;
      log_scale += from.nodes[node].curvature * std::log(wanted[node] / counts[node]);
      weight += from.nodes[node].curvature;
    }
    const double scale = std::exp(log_scale / weight);
    for (double& count : counts) count *= scale;
    return posterior_.at(std::move(counts), std::move(probabilities));
  }

  /// Solves for n in Var(log p) = (1 - p) / (n p), which holds for a proportion p of n independent outcomes.
  [[nodiscard]] std::vector<double> effective_sizes_from(const LocalModel& model,
                                                         std::span<const double> variances) const {
    const std::vector<double>& probabilities = model.probabilities;
    std::vector<double> effective_sizes(graph_.arc_count());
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
        effective_sizes[arc] = (1 - probability) / (probability * variances[arc]);
        rest += probability;
        variance_of_rest += probability * probability * variances[arc];
      }
      effective_sizes[likeliest] = rest * probabilities[likeliest] / variance_of_rest;
    }
    return effective_sizes;
  }

  [[nodiscard]] std::vector<double> effective_sizes_from_outcomes() const {
    std::vector<double> effective_sizes(graph_.arc_count());
    for (std::uint32_t node = 0; node < graph_.node_count(); ++node) {
      double total = 0;
      for (const std::uint32_t arc : graph_.arcs_from(node)) total += posterior_.concentration()[arc];
      for (const std::uint32_t arc : graph_.arcs_from(node)) effective_sizes[arc] = total;
    }
    return effective_sizes;
  }

  const FlowNetwork& network_;
  const Digraph& graph_;
  const std::vector<Measurement>& measurements_;
  std::vector<double> measured_;
  Posterior posterior_;
  LongLoops long_loops_;
};

}  // namespace

FittedFlow fit_flow(const FlowNetwork& network, const Observations& observations) {
  return Fit(network, observations).run();
}

void refit_flow(const FlowNetwork& network, const Observations& observations, FittedFlow& flow) {
  Fit(network, observations).run_from(flow);
}

}  // namespace cfgprof
