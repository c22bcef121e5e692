#pragma once

#include <span>

#include "model/code/named_function.h"
#include "model/code/source_map.h"

namespace cfgprof {

/// Maps instructions to the source positions that a JIT gave for them. The functions must be in order of their starts.
SourceMap map_compiled_lines(std::span<const NamedFunction> functions, std::span<const Instruction> instructions);

}  // namespace cfgprof
