#include "analysis/infer/newton_system.h"

#include <algorithm>
#include <cmath>

namespace cfgprof {
namespace {

// Regularisation. With these on its diagonal the matrix is quasi-definite, so it can be factored without pivoting.
// Their product must stay above rounding error.
constexpr double kMinCurvature = 3e-4;
constexpr double kConstraintSlack = 1e-11;

}  // namespace

NewtonSystem::NewtonSystem(const Digraph& graph, const LocalModel& start) : graph_(graph) {
  assemble(start);
  solver_.emplace(static_cast<std::uint32_t>(right_side_.size()), entries_);
}

void NewtonSystem::assemble(const LocalModel& model) {
  const std::uint32_t nodes = graph_.node_count();
  entries_.clear();
  couplings_.clear();
  right_side_.assign(2 * std::size_t{nodes}, 0);
  for (std::uint32_t node = 0; node < nodes; ++node) {
    right_side_[node] = model.nodes[node].slope;
    entries_.push_back({node, node, model.nodes[node].curvature + kMinCurvature});
    entries_.push_back({nodes + node, nodes + node, -kConstraintSlack});
    if (node != graph_.entry) entries_.push_back({nodes + node, node, 1});
    add_arcs(model, node);
  }
}

void NewtonSystem::add_arcs(const LocalModel& model, std::uint32_t node) {
  const bool branches = graph_.arcs_from(node).size() > 1;
  const auto sum_row = static_cast<std::uint32_t>(right_side_.size());
  if (branches) right_side_.push_back(0);
  for (const std::uint32_t arc : graph_.arcs_from(node)) {
    const std::uint32_t to = graph_.targets[arc];
    Coupling coupling{arc, sum_row, sum_row, 0, model.probabilities[arc]};
    if (to != Digraph::kOutside) {
      const double flow = model.counts[node] * model.probabilities[arc];
      coupling.inflow_row = graph_.node_count() + to;
      coupling.inflow = model.counts[to] > 0 ? -std::min(flow / model.counts[to], 1.0) : 0;
      entries_.push_back({coupling.inflow_row, node, coupling.inflow});
    }
    if (branches) couple(coupling, model.arcs[arc]);
  }
}

void NewtonSystem::couple(const Coupling& coupling, const Parabola& arc) {
  const auto [id, inflow_row, sum_row, inflow, sum] = coupling;
  entries_.push_back({inflow_row, inflow_row, -inflow * inflow / arc.curvature});
  entries_.push_back({sum_row, inflow_row, -inflow * sum / arc.curvature});
  entries_.push_back({sum_row, sum_row, -sum * sum / arc.curvature});
  right_side_[inflow_row] -= inflow * arc.slope / arc.curvature;
  right_side_[sum_row] -= sum * arc.slope / arc.curvature;
  couplings_.push_back(coupling);
}

std::optional<Step> NewtonSystem::step(const LocalModel& model) {
  assemble(model);
  if (!solver_->factor(entries_)) return std::nullopt;
  const std::vector<double> solution = solver_->solve(right_side_);
  if (!std::ranges::all_of(solution, [](double value) { return std::isfinite(value); })) return std::nullopt;

  Step step{.nodes = {solution.begin(), solution.begin() + graph_.node_count()},
            .arcs = std::vector<double>(graph_.arc_count())};
  for (const auto& [arc, inflow_row, sum_row, inflow, sum] : couplings_) {
    const double constraint_term = (inflow * solution[inflow_row]) + (sum * solution[sum_row]);
    step.arcs[arc] = (model.arcs[arc].slope - constraint_term) / model.arcs[arc].curvature;
  }
  return step;
}

std::optional<Variances> NewtonSystem::variances(const LocalModel& model) {
  assemble(model);
  if (!solver_->factor(entries_)) return std::nullopt;
  solver_->invert();

  Variances variances{.arcs = std::vector<double>(graph_.arc_count())};
  for (std::uint32_t node = 0; node < graph_.node_count(); ++node)
    variances.nodes.push_back(solver_->inverse_at(node, node));
  for (const auto& [arc, inflow_row, sum_row, inflow, sum] : couplings_) {
    const double unconstrained = 1 / model.arcs[arc].curvature;
    const double correction = (inflow * inflow * solver_->inverse_at(inflow_row, inflow_row)) +
                              (2 * inflow * sum * solver_->inverse_at(sum_row, inflow_row)) +
                              (sum * sum * solver_->inverse_at(sum_row, sum_row));
    const double variance = unconstrained + (correction * unconstrained * unconstrained);
    variances.arcs[arc] = variance > 0 && variance < unconstrained ? variance : unconstrained;
  }
  return variances;
}

}  // namespace cfgprof
