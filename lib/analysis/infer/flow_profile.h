#pragma once

#include <span>

#include "analysis/infer/fit.h"
#include "model/profile/profile.h"

namespace cfgprof {

/// What a flow was fitted to. It limits what the profile may claim.
struct FlowBasis {
  const TraceTallies& tallies;
  const Observations& observations;
  double traced_share;
  double period;                              // the nanoseconds that a tick stands for
  std::span<const double> nanoseconds;        // for each block, with its callees'
  std::span<const double> round_nanoseconds;  // for each block, as in `Blend`
};

/// Gives a profile its counts and probabilities, each with its interval and origin. The profile must have its samples
/// and its static probabilities.
void apply_flow(const FlowNetwork& network, const FittedFlow& flow, const FlowBasis& basis, FunctionProfile& profile);

}  // namespace cfgprof
