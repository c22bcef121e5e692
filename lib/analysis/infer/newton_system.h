#pragma once

#include <optional>
#include <vector>

#include "analysis/infer/symmetric_solver.h"
#include "graph/digraph.h"

namespace cfgprof {

/// The log-posterior near one point, as a function of the logarithm of one unknown.
struct Parabola {
  double slope = 0;
  double curvature = 0;  // how fast the slope falls
};

/// A conserved flow, and how the log-posterior changes around it.
struct LocalModel {
  std::vector<double> counts;         // for each node
  std::vector<double> probabilities;  // for each arc
  std::vector<Parabola> nodes;
  std::vector<Parabola> arcs;
  double log_posterior = 0;
};

/// Changes in the logarithms of counts and of probabilities.
struct Step {
  std::vector<double> nodes;
  std::vector<double> arcs;
};

/// Finds the top of a local model among the changes that, to first order, keep flow conserved and keep each node's
/// probabilities summing to 1. Each of those constraints has a Lagrange multiplier. The arcs' changes are eliminated by
/// hand, which leaves a system as sparse as the graph.
class NewtonSystem {
 public:
  NewtonSystem(const Digraph& graph, const LocalModel& start);

  [[nodiscard]] double work_for_a_step() const { return solver_->work(); }
  /// Nothing if rounding has made the system singular.
  std::optional<Step> step(const LocalModel& model);
  /// Of the logarithm of each arc's probability, if the model were the whole posterior.
  std::optional<std::vector<double>> variances(const LocalModel& model);

 private:
  /// How a change in an arc's probability enters the two constraints that hold it.
  struct Coupling {
    std::uint32_t arc;
    std::uint32_t inflow_row;
    std::uint32_t sum_row;
    double inflow;  // 0 if it leaves the graph
    double sum;
  };

  void assemble(const LocalModel& model);
  void add_arcs(const LocalModel& model, std::uint32_t node);
  void couple(const Coupling& coupling, const Parabola& arc);

  const Digraph& graph_;
  std::vector<SymmetricSolver::Entry> entries_;
  std::vector<double> right_side_;  // rows: each node's count, each node's inflow, each branching node's sum
  std::vector<Coupling> couplings_;
  std::optional<SymmetricSolver> solver_;
};

}  // namespace cfgprof
