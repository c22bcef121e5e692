#pragma once

#include "base/progress.h"
#include "model/profile/time_profile.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// Of every selected build; empty if there are no samples. Source positions are given where DWARF is found.
Result<TimeProfile> load_time_profile(const Catalogue& catalogue, const Progress& progress);

}  // namespace cfgprof
