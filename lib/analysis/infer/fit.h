#pragma once

#include <vector>

#include "analysis/infer/flow_network.h"
#include "analysis/infer/observations.h"

namespace cfgprof {

struct FittedFlow {
  std::vector<double> counts;         // for each node
  std::vector<double> probabilities;  // for each arc
  /// For each arc: the number of independent outcomes that would make its probability as certain as it is.
  std::vector<double> certainty;
};

/// The most plausible flow that is conserved at every node. Some reading must have events.
FittedFlow fit_flow(const FlowNetwork& network, const Observations& observations);

}  // namespace cfgprof
