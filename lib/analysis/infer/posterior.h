#pragma once

#include <vector>

#include "analysis/infer/flow_network.h"
#include "analysis/infer/newton_system.h"
#include "analysis/infer/observations.h"

namespace cfgprof {

/// How plausible a flow is, given the static estimate and the observations. Each node's probabilities have a Dirichlet
/// prior, to which its outcomes add; readings bear on the counts; nothing is assumed about the number of calls.
class Posterior {
 public:
  Posterior(const FlowNetwork& network, const Observations& observations);

  /// For each arc: its outcomes, with the prior counted as a few more.
  [[nodiscard]] const std::vector<double>& support() const { return support_; }
  [[nodiscard]] LocalModel at(std::vector<double> counts, std::vector<double> probabilities) const;

 private:
  const Digraph& graph_;
  const std::vector<Reading>& readings_;
  std::vector<double> support_;
};

}  // namespace cfgprof
