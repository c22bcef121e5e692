#pragma once

#include <span>

#include "model/evidence_reader.h"
#include "recover/program.h"

namespace cfgprof {

/// Where these functions of that build lie, with their cold parts.
CodePart code_of(const StoredBuild& build, const Program& program, std::span<const FunctionId> functions);

}  // namespace cfgprof
