#pragma once

#include "analysis/infer/module_evidence.h"
#include "analysis/infer/observations.h"

namespace cfgprof {

/// Adds readings and outcomes from a function's ticks. If traces stand for a share of its time, only from the ticks of
/// the sources that stand for the rest.
void observe_ticks(const Cfg& cfg, const ModuleEvidence& evidence, double traced_share, Observations& observations);

}  // namespace cfgprof
