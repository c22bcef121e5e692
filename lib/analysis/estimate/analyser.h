#pragma once

#include <string>

#include "analysis/recover/program.h"
#include "model/code/static_estimate.h"

namespace cfgprof {

/// Recovers a function's CFG, and makes its static estimate.
Result<AnalysedFunction> analyse(const Program& program, FunctionId function, Strategy strategy,
                                 const Amendments& amendments = {});

/// The tag of the analyses that this version stores. An analysis with any other tag is stale.
std::string analyser_tag(Strategy strategy);

}  // namespace cfgprof
