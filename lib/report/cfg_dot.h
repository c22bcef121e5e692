#pragma once

#include <string>

#include "model/profile.h"
#include "report/drawing.h"
#include "report/view_options.h"

namespace cfgprof {

/// A function's graph in Graphviz's language, under a title and a legend.
std::string cfg_dot(const ProfileContext& context, const FunctionProfile& function, const ViewOptions& options);

}  // namespace cfgprof
