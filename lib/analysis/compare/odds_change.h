#pragma once

#include <cstddef>
#include <optional>

#include "analysis/compare/edge_evidence.h"

namespace cfgprof {

/// Chance has so many ways to take one edge past a threshold.
constexpr std::size_t kTestsOfAnEdge = 2;

/// The standard deviations between an edge's probabilities. Absent if either side saw too little of its jump.
std::optional<double> odds_distance(const EdgeEvidence& before, const EdgeEvidence& after);

}  // namespace cfgprof
