#pragma once

#include "model/instruction.h"
#include "model/source.h"

namespace cfgprof {

/// The nanoseconds, on average, for which an instruction keeps those after it from retiring.
double delay_after(const Instruction& instruction);

/// The time that one unit of a sampling period stands for in typical code.
double nanoseconds_per(PeriodUnit unit);

}  // namespace cfgprof
