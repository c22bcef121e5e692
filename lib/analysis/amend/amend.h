#pragma once

#include <cstdint>

#include "analysis/infer/module_evidence.h"
#include "analysis/recover/program.h"
#include "model/code/static_estimate.h"

namespace cfgprof {

enum class AmendmentScope : std::uint8_t {
  JumpTargets,  // keeps the file's instructions, and does not split its blocks at calls
  Everything,
};

/// Analyses a function again if traces show flow that its graph lacks: more targets of indirect jumps, code that was
/// patched, or calls that did not return. Otherwise returns `from_file`.
AnalysedFunction amend(const Program& program, FunctionId function, AnalysedFunction from_file,
                       const ModuleEvidence& evidence, AmendmentScope scope);

}  // namespace cfgprof
