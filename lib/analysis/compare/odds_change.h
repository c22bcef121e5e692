#pragma once

#include <cstddef>
#include <optional>

#include "analysis/compare/edge_evidence.h"

namespace cfgprof {

/// The comparisons to count for each edge in `noise_threshold`, since its raw counts may pass either of two tests.
constexpr std::size_t kTestsOfAnEdge = 2;

/// The absolute z-score of the change in an edge's probability. Absent if either side has too few observations.
std::optional<double> odds_distance(const EdgeEvidence& before, const EdgeEvidence& after);

}  // namespace cfgprof
