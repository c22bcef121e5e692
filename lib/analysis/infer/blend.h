#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/infer/fit.h"
#include "analysis/infer/module_evidence.h"
#include "model/code/static_estimate.h"
#include "model/profile/profile.h"

namespace cfgprof {

/// What the fit of one function tells a block that calls it.
struct CalleeReport {
  BlockId block{};
  double share = 1;        // of the block's runs, those that make this call
  double correction = 0;   // the callee's fitted entries, over those that traces saw; zero if they saw none
  double weight = 0;       // of that correction, as in `Measurement`
  double nanoseconds = 0;  // that one call takes, with the callee's own callees
};

/// Combines a function's static estimate with its module's evidence, to give counts and branch probabilities. Ticks and
/// traces become `Observations`, and `fit_flow` finds the flow with the highest posterior probability.
class Blend {
 public:
  /// `evidence` must outlive it.
  Blend(AnalysedFunction function, const ModuleEvidence& evidence);

  [[nodiscard]] const Cfg& cfg() const { return function_.cfg; }
  [[nodiscard]] const TraceTallies& tallies() const { return tallies_; }

  /// Call it once, before all that follows.
  void fit(std::span<const CalleeReport> callees = {});
  /// Fits again, such that the function is entered this often, unless that would spoil counts that are better known.
  void hold_entries(double wanted);
  /// Gives the `round_nanoseconds` of the code that calls the function.
  void set_round_nanoseconds(double time) { callers_round_ = time; }

  [[nodiscard]] double entries() const;
  [[nodiscard]] double count_of(BlockId block) const;
  [[nodiscard]] double count_of_edge(std::size_t edge) const;
  /// How well the fit knows the entries, in measurements of a block that so many traces passed.
  [[nodiscard]] double worth_of_entries(double traces) const;
  /// The time in the function and in the callees that reported.
  [[nodiscard]] double inclusive_nanoseconds() const;
  /// The whole time of the innermost loop that repeats the block, with callees, as far as it is known.
  [[nodiscard]] double round_nanoseconds(BlockId block) const;

  /// Fills everything but `share`, `disassembly` and `edge_targets`. A function with no evidence gets counts of 0 and
  /// its static probabilities.
  [[nodiscard]] FunctionProfile profile(double infrequent_share) const;

 private:
  void add_up_times();

  AnalysedFunction function_;
  const ModuleEvidence* evidence_;
  TraceTallies tallies_;
  double traced_share_;
  Observations observations_;
  std::optional<FlowNetwork> network_;  // absent if there is no evidence
  std::vector<CalleeReport> callees_;
  FittedFlow flow_;
  // With callees.
  std::vector<double> block_times_;
  std::vector<double> loop_times_;
  double time_ = 0;
  double callers_round_ = 0;
  double scale_ = 1;  // from the flow's counts to the profile's
};

/// The blend of one function alone.
FunctionProfile blend(AnalysedFunction function, const ModuleEvidence& evidence, double infrequent_share);

}  // namespace cfgprof
