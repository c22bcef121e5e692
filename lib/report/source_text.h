#pragma once

#include <string>

#include "model/profile.h"
#include "report/view_options.h"

namespace cfgprof {

/// A function's source lines for a terminal, each with its heat and the taken rates of its conditional jumps.
std::string source_text(const ProfileContext& context, const FunctionProfile& function, const ViewOptions& options);

}  // namespace cfgprof
