#pragma once

#include "analysis/infer/module_evidence.h"
#include "model/code/static_estimate.h"
#include "model/profile/profile.h"

namespace cfgprof {

/// Combines a function's static estimate with its module's evidence, to give counts and branch probabilities. Ticks and
/// traces become `Observations`, and `fit_flow` finds the flow with the highest posterior probability.
///
/// Fills everything but `share`, `disassembly` and `edge_targets`. A function with no evidence gets counts of 0 and its
/// static probabilities.
FunctionProfile blend(AnalysedFunction function, const ModuleEvidence& evidence, double infrequent_share);

}  // namespace cfgprof
