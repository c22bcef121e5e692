#pragma once

#include "model/code/cfg.h"
#include "model/code/static_estimate.h"
#include "model/profile/profile.h"

namespace cfgprof {

/// Raise this with any change to what `estimate` returns, so that stored estimates are known to be stale.
constexpr int kEstimateVersion = 1;

/// Branch probabilities, loops and block frequencies from the code alone.
StaticEstimate estimate(const Cfg& cfg, Strategy strategy);

/// The estimate in the form that reports show. The entry block's count is 2^20, even if it heads a loop.
FunctionProfile static_profile(AnalysedFunction function, double infrequent_share);

}  // namespace cfgprof
