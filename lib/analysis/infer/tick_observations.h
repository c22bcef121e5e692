#pragma once

#include "analysis/infer/module_evidence.h"
#include "analysis/infer/observations.h"

namespace cfgprof {

/// Adds measurements from where a function's ticks fell, and outcomes from the CPU flags that they saved. If
/// `traced_share` is positive, ticks from sources of traces are skipped, since the traces account for that time.
void observe_ticks(const Cfg& cfg, const ModuleEvidence& evidence, double traced_share, Observations& observations);

}  // namespace cfgprof
