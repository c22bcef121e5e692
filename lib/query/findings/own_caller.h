#pragma once

#include "binary/debug/debug_info.h"
#include "query/findings/call_times.h"

namespace cfgprof {

/// If the function is a library's, such as an instance of a template, the line of the user's own code in the same
/// binary through which most of its time is reached. `function.source` must be filled in.
std::optional<std::string> own_caller_of(const BuildProfile& build, const FunctionProfile& function,
                                         const CallTimes& times, DebugInfo& debug);

}  // namespace cfgprof
