#pragma once

#include <optional>
#include <vector>

#include "analysis/infer/symmetric_solver.h"
#include "graph/digraph.h"

namespace cfgprof {

/// A quadratic approximation to the log-posterior, as a function of the logarithm of one count or probability.
struct Parabola {
  double slope = 0;
  double curvature = 0;  // minus the second derivative
};

/// A conserved flow, with a quadratic approximation to the log-posterior around it.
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

/// The variances of the logarithms of counts and of probabilities.
struct Variances {
  std::vector<double> nodes;
  std::vector<double> arcs;
};

/// The KKT system of one Newton step. It maximises a `LocalModel` under two linearised constraints at each node: flow
/// is conserved, and probabilities sum to 1. Each constraint has a Lagrange multiplier. The arcs' unknowns are
/// eliminated analytically (a Schur complement), which leaves a system as sparse as the graph.
class NewtonSystem {
 public:
  NewtonSystem(const Digraph& graph, const LocalModel& start);

  [[nodiscard]] double work_for_a_step() const { return solver_->work(); }
  /// Absent if rounding has made the system singular.
  std::optional<Step> step(const LocalModel& model);
  /// In the Laplace approximation at `model`.
  std::optional<Variances> variances(const LocalModel& model);

 private:
  /// The rows and coefficients with which an arc's probability enters its two constraints.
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
