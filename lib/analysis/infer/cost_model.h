#pragma once

#include <cstddef>
#include <span>

#include "model/code/instruction.h"
#include "model/evidence/source.h"

namespace cfgprof {

/// The nanoseconds, on average, for which a tick would find the thread at `block[position]`, each time that it runs.
double wait_at(std::span<const Instruction> block, std::size_t position);

/// The executions that one unit of a branch's or a range's weight stands for.
double executions_per_weight(const Source& source);

}  // namespace cfgprof
