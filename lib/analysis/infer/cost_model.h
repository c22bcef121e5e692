#pragma once

#include <cstddef>
#include <span>

#include "model/code/instruction.h"
#include "model/evidence/source.h"

namespace cfgprof {

/// The expected nanoseconds, for each execution, during which a tick would land on `block[position]`.
double wait_at(std::span<const Instruction> block, std::size_t position);

/// Converts the weight of a branch or range row from this source to executions.
double executions_per_weight(const Source& source);

}  // namespace cfgprof
