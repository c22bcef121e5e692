#pragma once

#include <optional>

#include "analysis/infer/fit.h"
#include "analysis/infer/module_evidence.h"

namespace cfgprof {

/// Whether the unit is an event that can be counted in the code itself: instructions or branches.
bool counts_executions(std::optional<PeriodUnit> unit);

/// The factor by which to scale a function's flow so that it executes as many of those events as the hardware counter
/// sampled. It is 1 for other units.
double scale_to_counter(const Cfg& cfg, const ModuleEvidence& evidence, const FlowNetwork& network,
                        const FittedFlow& flow);

}  // namespace cfgprof
