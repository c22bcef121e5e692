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

/// The maximum a posteriori flow among those conserved at every node. At least one measurement must have events.
FittedFlow fit_flow(const FlowNetwork& network, const Observations& observations);

}  // namespace cfgprof
