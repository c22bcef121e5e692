#pragma once

#include <string>

#include "model/profile/explored_function.h"
#include "output/shared/view_options.h"

namespace cfgprof {

/// All that the explorer shows of one function, as the JSON that page/data.js describes.
std::string page_function(const ExploredFunction& explored, const ViewOptions& options);

/// The JSON that replaces a function's if it cannot be shown.
std::string page_failure(const std::string& why);

}  // namespace cfgprof
