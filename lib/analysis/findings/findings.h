#pragma once

#include <vector>

#include "analysis/findings/time_in_function.h"
#include "model/profile/profile.h"

namespace cfgprof {

/// Nothing with a smaller share of all the time at stake is a finding.
constexpr double kMinShareAtStake = 0.01;
/// With fewer, chance alone would make findings.
constexpr std::uint64_t kMinSamplesAtStake = 5;

/// A function's findings, the most time at stake first. Those of one kind on one line are one. Uses `calls`, and
/// `source` if that is filled in.
std::vector<Finding> findings_of(const FunctionProfile& function, const TimeInFunction& time);

/// Whether there could be any, once `source` has joined those of a line. Reading that is slow.
bool may_have_findings(const FunctionProfile& function, const TimeInFunction& time);

}  // namespace cfgprof
