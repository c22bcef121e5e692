#pragma once

#include "model/evidence/evidence_reader.h"

namespace cfgprof::test {

/// As a store would give them, if all of this is one module's.
inline std::vector<Exposure> exposures_of(const Evidence& evidence) {
  std::vector<Exposure> exposures;
  for (const EvidenceGroup& group : evidence.groups) {
    Exposure& exposure = exposures.emplace_back(group.source);
    for (const TickRow& tick : group.ticks) exposure.weight += tick.role == TickRole::Sample ? tick.tally.weight : 0;
  }
  return exposures;
}

}  // namespace cfgprof::test
