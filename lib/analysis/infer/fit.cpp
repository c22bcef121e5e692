#include "analysis/infer/fit.h"

#include <algorithm>
#include <cmath>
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
/// In multiplications, for all the steps on one function.
constexpr double kMaxWork = 5e8;
/// In the log-posterior, where one standard deviation costs 0.5.
constexpr double kNegligibleGain = 0.002;
constexpr double kMaxLogStep = 3;
constexpr double kMinProbability = 1e-12;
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

class Fit {
 public:
  Fit(const FlowNetwork& network, const Observations& observations)
      : network_(network),
        graph_(network.graph),
        readings_(observations.readings),
        posterior_(network, observations),
        long_loops_(network) {}

  [[nodiscard]] FittedFlow run() const {
    LocalModel model = guess_from_readings();
    if (LocalModel other = guess_from_outcomes(); other.log_posterior > model.log_posterior) model = std::move(other);
    NewtonSystem system(graph_, model);
    const double affordable = kMaxWork / std::max(system.work_for_a_step(), 1.0);
    for (int steps = 1; steps <= kMaxSteps && steps < affordable; ++steps) {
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
  /// For each node, the count that its own readings give; 0 if they have no events.
  [[nodiscard]] std::vector<double> read_counts() const {
    std::vector<double> counts(graph_.node_count());
    std::vector<double> exposure(graph_.node_count());
    for (const Reading& reading : readings_) {
      counts[index_of(reading.block)] += reading.events;
      exposure[index_of(reading.block)] += reading.exposure;
    }
    for (std::uint32_t node = 0; node < graph_.node_count(); ++node) {
      if (counts[node] > 0) counts[node] /= exposure[node];
    }
    return counts;
  }

  /// For each node, a rough count for each arc into it: by its own readings, or by what its successors need.
  [[nodiscard]] std::vector<double> demand() const {
    const std::vector<double> own = read_counts();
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
      demand[node] = std::max(own[node], onward) / std::max(arcs_in[node], 1.0);
    }
    return demand;
  }

  /// Makes probabilities of the weights, and returns the counts that follow from them, to some scale.
  std::vector<double> propagate_towards(std::span<const double> wanted, std::vector<double>& weights) const {
    for (int round = 0;; ++round) {
      normalise(graph_, weights);
      std::vector<double> counts = propagate(graph_, network_.nest, weights);
      if (round == kMaxLoopAdjustments || !long_loops_.adjust_exits(counts, wanted, weights)) return counts;
    }
  }

  /// Where outcomes are many, they are nearly the answer.
  [[nodiscard]] LocalModel guess_from_outcomes() const {
    const double unseen = kEventsOfUnseenBlock / std::ranges::max(readings_, {}, &Reading::exposure).exposure;
    std::vector<double> wanted = read_counts();
    std::ranges::replace(wanted, 0.0, unseen);
    std::vector<double> probabilities = posterior_.support();
    std::vector<double> counts = propagate_towards(wanted, probabilities);
    return scaled_to_readings(std::move(counts), std::move(probabilities));
  }

  [[nodiscard]] LocalModel scaled_to_readings(std::vector<double> counts, std::vector<double> probabilities) const {
    double events = 0;
    double expected = 0;
    for (const Reading& reading : readings_) {
      events += reading.worth * reading.events;
      expected += reading.worth * counts[index_of(reading.block)] * reading.exposure;
    }
    for (double& count : counts) count *= events / expected;
    return posterior_.at(std::move(counts), std::move(probabilities));
  }

  [[nodiscard]] LocalModel guess_from_readings() const {
    double exposure = 0;
    for (const Reading& reading : readings_) exposure += reading.exposure;
    const double unnoticed = 1 / exposure;  // a count at which the whole function would have one event
    const std::vector<double> wanted = demand();
    std::vector<double> probabilities = posterior_.support();
    for (std::uint32_t arc = 0; arc < graph_.arc_count(); ++arc) {
      const std::uint32_t to = graph_.targets[arc];
      probabilities[arc] *= unnoticed + (to == Digraph::kOutside ? 0 : wanted[to]);
    }
    normalise(graph_, probabilities);

    std::vector<double> counts = propagate(graph_, network_.nest, probabilities);
    return scaled_to_readings(std::move(counts), std::move(probabilities));
  }

  [[nodiscard]] std::optional<LocalModel> search_along(const LocalModel& from, const Step& step) const {
    for (int halvings = 0; halvings <= kMaxHalvings; ++halvings) {
      LocalModel candidate = moved(from, step, std::ldexp(1, -halvings));
      if (candidate.log_posterior > from.log_posterior) return candidate;
    }
    return std::nullopt;
  }

  /// Only the probabilities take the step. Counts are propagated from them, so every candidate conserves flow exactly,
  /// and are then scaled so that the well-observed ones land where the step wants them.
  [[nodiscard]] LocalModel moved(const LocalModel& from, const Step& step, double length) const {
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
  LongLoops long_loops_;
};

}  // namespace

FittedFlow fit_flow(const FlowNetwork& network, const Observations& observations) {
  return Fit(network, observations).run();
}

}  // namespace cfgprof
