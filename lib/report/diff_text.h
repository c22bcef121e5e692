#pragma once

#include <string>

#include "model/diff.h"
#include "report/view_options.h"

namespace cfgprof {

std::string diff_text(const Diff& diff, const ViewOptions& options);

}  // namespace cfgprof
