#pragma once

#include <string>

#include "base/result.h"
#include "model/profile/profile.h"
#include "output/shared/view_options.h"

namespace cfgprof {

/// A function's graph as a picture with a title and a legend. Runs Graphviz.
Result<std::string> cfg_svg(const ProfileContext& context, const FunctionProfile& function, const ViewOptions& options);

}  // namespace cfgprof
