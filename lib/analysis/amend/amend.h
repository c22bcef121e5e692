#pragma once

#include "analysis/infer/module_evidence.h"
#include "analysis/recover/program.h"
#include "model/code/static_estimate.h"

namespace cfgprof {

/// Analyses a function again if traces show flow that its graph lacks: more targets of indirect jumps, code that was
/// patched, or calls that did not return. Otherwise returns `from_file`.
AnalysedFunction amend(const Program& program, FunctionId function, AnalysedFunction from_file,
                       const ModuleEvidence& evidence);

}  // namespace cfgprof
