#pragma once

#include <string>

#include "model/profile/diff.h"
#include "output/shared/view_options.h"

namespace cfgprof {

std::string diff_text(const Diff& diff, const ViewOptions& options);

}  // namespace cfgprof
