#pragma once

#include "base/progress.h"
#include "model/profile/time_profile.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// The time at each sampled address of every selected build, with source positions where DWARF is found. It is empty if
/// there are no samples.
Result<TimeProfile> load_time_profile(const Catalogue& catalogue, const Progress& progress);

}  // namespace cfgprof
