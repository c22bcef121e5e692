#pragma once

#include <vector>

#include "analysis/infer/module_evidence.h"
#include "analysis/recover/program.h"

namespace cfgprof {

/// The instructions of the file's graph that traces contradict: those that branched though they cannot, branched to
/// another target, or were run through though they always branch. By address.
std::vector<CodePatch> find_patches(const Program& program, const Cfg& cfg, const ModuleEvidence& evidence);

}  // namespace cfgprof
