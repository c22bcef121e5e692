#pragma once

#include <vector>

#include "analysis/infer/flow_network.h"
#include "analysis/infer/observations.h"

namespace cfgprof {

struct FittedFlow {
  std::vector<double> counts;         // for each node
  std::vector<double> probabilities;  // for each arc
  /// For each arc, its effective sample size: the number of independent outcomes that would give its probability the
  /// same variance. It comes from the Laplace approximation to the posterior.
  std::vector<double> effective_sizes;
  /// For each node, likewise, the number of Poisson events that would give its count the same variance.
  std::vector<double> effective_events;
};

/// The flow into the function's entry block from outside.
inline double entries_of(const FlowNetwork& network, const FittedFlow& flow) {
  const std::uint32_t entry = network.graph.entry;
  return flow.counts[entry] * flow.probabilities[network.graph.first_arc[entry]];
}

/// The maximum a posteriori flow among those conserved at every node. At least one measurement must have events.
FittedFlow fit_flow(const FlowNetwork& network, const Observations& observations);

/// Moves the counts and probabilities of an earlier fit to suit other observations. Its variances stay.
void refit_flow(const FlowNetwork& network, const Observations& observations, FittedFlow& flow);

}  // namespace cfgprof
