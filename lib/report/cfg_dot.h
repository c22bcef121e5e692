#pragma once

#include <string>

#include "model/profile.h"
#include "report/drawing.h"
#include "report/view_options.h"

namespace cfgprof {

/// A function's graph in Graphviz's language, under a title and a legend.
std::string cfg_dot(const ProfileContext& context, const FunctionProfile& function, const ViewOptions& options);

/// The graph alone, for a page that has its own title and legend. Block B7's element has the id `B7`.
std::string bare_dot(const FunctionProfile& function, const Drawing& drawing, const ViewOptions& options);

}  // namespace cfgprof
