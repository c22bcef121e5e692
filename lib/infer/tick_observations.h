#pragma once

#include "infer/module_evidence.h"
#include "infer/observations.h"
#include "model/cfg.h"

namespace cfgprof {

/// Reads block counts from where ticks fell, and the outcomes of jumps from their flags.
Observations observe_ticks(const Cfg& cfg, const ModuleEvidence& evidence);

}  // namespace cfgprof
