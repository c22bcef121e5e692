#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/evidence.h"
#include "model/profile.h"
#include "model/segment.h"
#include "model/static_estimate.h"

namespace cfgprof {

class ModuleEvidence;

/// Joins one module's evidence with the static estimates of its functions.
class Blend {
 public:
  /// Copies what it needs. `evidence` has one group for each source.
  Blend(const Evidence& evidence, ModuleIndex module, std::span<const LoadSegment> segments);

  /// Fills everything but `share`, `disassembly` and `edge_targets`. A function with no evidence gets counts of 0 and
  /// its static probabilities. Any number of threads may call this at once.
  [[nodiscard]] FunctionProfile profile(AnalysedFunction function, double infrequent_share) const;

  [[nodiscard]] CountKind count_kind() const;
  /// In order, each once.
  [[nodiscard]] std::vector<ElfAddress> addresses_with_evidence() const;

 private:
  std::shared_ptr<const ModuleEvidence> evidence_;
};

}  // namespace cfgprof
