#pragma once

#include <string>

#include "base/result.h"
#include "model/profile.h"
#include "report/view_options.h"

namespace cfgprof {

/// A function's graph as one page that needs no other file and no network. Runs Graphviz.
Result<std::string> cfg_html(const ProfileContext& context, const FunctionProfile& function,
                             const ViewOptions& options);

}  // namespace cfgprof
