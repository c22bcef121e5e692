#pragma once

#include <span>

#include "analysis/recover/program.h"
#include "model/evidence/evidence_reader.h"

namespace cfgprof {

/// Where these functions of that build lie, with their cold parts.
CodePart code_of(const StoredBuild& build, const Program& program, std::span<const FunctionId> functions);

}  // namespace cfgprof
