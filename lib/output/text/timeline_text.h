#pragma once

#include <string>
#include <vector>

#include "model/profile/profile.h"
#include "model/profile/timeline.h"
#include "output/shared/view_options.h"

namespace cfgprof {

/// What was simulated, on what, how fast it ran, and what a simulation leaves out. Every line is printable.
std::vector<std::string> timeline_summary(const Timeline& timeline);

/// The summary, a row for each execution under a cycle ruler, and each instruction's average waits.
std::string timeline_text(const FunctionProfile& function, const Timeline& timeline, const ViewOptions& options);

}  // namespace cfgprof
