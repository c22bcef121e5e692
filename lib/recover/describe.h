#pragma once

#include "model/profile.h"
#include "recover/function_table.h"

namespace cfgprof {

/// Fills `disassembly` and `edge_targets`.
void describe_function(const FunctionTable& table, FunctionProfile& profile);

}  // namespace cfgprof
