#pragma once

#include <vector>

#include "analysis/infer/flow_network.h"
#include "analysis/infer/newton_system.h"
#include "analysis/infer/observations.h"

namespace cfgprof {

/// The log-posterior of a flow, up to a constant. Each node's probabilities have a Dirichlet prior around the static
/// estimate, updated by its outcomes. Measurements give the likelihood of the counts. The number of calls has a flat
/// prior.
class Posterior {
 public:
  Posterior(const FlowNetwork& network, const Observations& observations);

  /// For each arc, its Dirichlet parameter: its effective outcomes plus the prior's pseudo-counts.
  [[nodiscard]] const std::vector<double>& concentration() const { return concentration_; }
  [[nodiscard]] LocalModel at(std::vector<double> counts, std::vector<double> probabilities) const;

 private:
  const Digraph& graph_;
  const std::vector<Measurement>& measurements_;
  std::vector<double> concentration_;
};

}  // namespace cfgprof
