#pragma once

#include <string>

#include "model/profile/profile.h"
#include "output/dot/drawing.h"
#include "output/shared/view_options.h"

namespace cfgprof {

/// A function's control-flow graph in Graphviz's DOT language, under a title and a legend.
std::string cfg_dot(const ProfileContext& context, const FunctionProfile& function, const ViewOptions& options);

}  // namespace cfgprof
