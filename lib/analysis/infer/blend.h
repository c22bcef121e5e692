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

/// Half of a 90% interval, in standard deviations.
constexpr double kIntervalReach = 1.645;

/// Joins one module's evidence with the static estimates of its functions.
class Blend {
 public:
  /// Copies what it needs. `evidence` has one group for each source, and may leave out the functions that will not be
  /// asked for. `exposures` are of the whole module.
  Blend(const Evidence& evidence, ModuleIndex module, std::span<const LoadSegment> segments,
        std::span<const Exposure> exposures);

  /// Fills everything but `share`, `disassembly` and `edge_targets`. A function with no evidence gets counts of 0 and
  /// its static probabilities. Any number of threads may call this at once.
  [[nodiscard]] FunctionProfile profile(AnalysedFunction function, double infrequent_share) const;

  [[nodiscard]] CountKind count_kind() const;
  /// In order, each once.
  [[nodiscard]] std::vector<ElfAddress> addresses_with_evidence() const;
  /// Whether one of its indirect jumps was seen to go where it has no edge. Recovery can then be told of `branches`.
  [[nodiscard]] bool has_edges_missing_from(const Cfg& cfg) const;
  [[nodiscard]] std::span<const TakenBranch> branches() const;
  [[nodiscard]] const ModuleEvidence& evidence() const { return *evidence_; }

 private:
  std::shared_ptr<const ModuleEvidence> evidence_;
};

}  // namespace cfgprof
