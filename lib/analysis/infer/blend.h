#pragma once

#include <memory>
#include <span>
#include <vector>

#include "analysis/infer/module_evidence.h"
#include "model/code/segment.h"
#include "model/code/static_estimate.h"
#include "model/evidence/evidence.h"
#include "model/profile/profile.h"

namespace cfgprof {

/// The z-score of a two-sided 90% interval.
constexpr double kIntervalZScore = 1.645;

/// Combines one module's evidence with the static estimates of its functions, to give counts and branch probabilities.
/// Ticks and traces become `Observations`, and `fit_flow` finds the flow with the highest posterior probability.
class Blend {
 public:
  /// Copies what it needs. `evidence` has one group for each source, and may omit functions that will not be profiled.
  /// `exposures` must cover the whole module.
  Blend(const Evidence& evidence, ModuleIndex module, std::span<const LoadSegment> segments,
        std::span<const Exposure> exposures);

  /// Fills everything but `share`, `disassembly` and `edge_targets`. A function with no evidence gets counts of 0 and
  /// its static probabilities. Any number of threads may call this at once.
  [[nodiscard]] FunctionProfile profile(AnalysedFunction function, double infrequent_share) const;

  [[nodiscard]] CountKind count_kind() const;
  /// Sorted, without duplicates.
  [[nodiscard]] std::vector<ElfAddress> addresses_with_evidence() const;
  /// Whether an indirect jump was seen to reach a target that `cfg` lacks. If so, recover it again with `branches`.
  [[nodiscard]] bool has_edges_missing_from(const Cfg& cfg) const;
  [[nodiscard]] std::span<const TakenBranch> branches() const;
  [[nodiscard]] const ModuleEvidence& evidence() const { return *evidence_; }

 private:
  std::shared_ptr<const ModuleEvidence> evidence_;
};

}  // namespace cfgprof
