#pragma once

#include <span>
#include <string>

#include "analysis/recover/program.h"
#include "model/code/static_estimate.h"

namespace cfgprof {

/// Recovers a function and estimates it.
Result<AnalysedFunction> analyse(const Program& program, FunctionId function, Strategy strategy,
                                 std::span<const ObservedJump> observed = {});

/// What stored analyses are tagged with. One with any other tag is stale.
std::string analyser_tag(Strategy strategy);

}  // namespace cfgprof
