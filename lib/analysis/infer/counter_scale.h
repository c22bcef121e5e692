#pragma once

#include <optional>

#include "analysis/infer/fit.h"
#include "analysis/infer/module_evidence.h"

namespace cfgprof {

/// Whether its periods count something that the code itself shows: instructions, or branches.
bool counts_executions(std::optional<PeriodUnit> unit);

/// The factor that makes a function's flow execute as many such things as its ticks say it did; 1 for other units.
double scale_to_counter(const Cfg& cfg, const ModuleEvidence& evidence, const FlowNetwork& network,
                        const FittedFlow& flow);

}  // namespace cfgprof
