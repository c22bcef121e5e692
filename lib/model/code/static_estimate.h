#pragma once

#include <cstdint>
#include <vector>

#include "model/code/cfg.h"
#include "model/code/loop_forest.h"
#include "model/profile/frequency.h"
#include "model/profile/probability.h"

namespace cfgprof {

enum class Strategy : std::uint8_t { Heuristic, Uniform };

/// What can be said of a function without running it.
struct StaticEstimate {
  /// The frequency of one call.
  static constexpr Frequency kEntry{1U << 20};

  std::vector<Probability> probabilities;  // for each edge; a block's sum to exactly 1
  std::vector<Frequency> frequencies;      // for each block
  LoopForest loops;

  friend bool operator==(const StaticEstimate&, const StaticEstimate&) = default;
};

struct AnalysedFunction {
  Cfg cfg;
  StaticEstimate estimate;

  friend bool operator==(const AnalysedFunction&, const AnalysedFunction&) = default;
};

}  // namespace cfgprof
