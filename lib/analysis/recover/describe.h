#pragma once

#include "analysis/recover/function_table.h"
#include "model/profile/profile.h"

namespace cfgprof {

/// Fills `disassembly` and `edge_targets`.
void describe_function(const FunctionTable& table, FunctionProfile& profile);

}  // namespace cfgprof
