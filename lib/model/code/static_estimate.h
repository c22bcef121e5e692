#pragma once

#include <cstdint>
#include <vector>

#include "model/code/cfg.h"
#include "model/code/loop_forest.h"
#include "model/profile/frequency.h"
#include "model/profile/probability.h"

namespace cfgprof {

/// How branch probabilities are estimated without samples.
enum class Strategy : std::uint8_t { Heuristic, Uniform };

/// A function's branch probabilities and block frequencies, estimated from its code alone.
struct StaticEstimate {
  /// The frequency that stands for one call of the function.
  static constexpr Frequency kEntry{1U << 20};

  std::vector<Probability> probabilities;  // for each edge; those that leave a block sum to exactly 1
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
