#pragma once

#include <string>

#include "model/profile/profile.h"
#include "output/shared/view_options.h"

namespace cfgprof {

/// A function as an annotated listing, for a terminal or a pipe.
std::string cfg_text(const ProfileContext& context, const FunctionProfile& function, const ViewOptions& options);

}  // namespace cfgprof
