#pragma once

#include <string>

#include "model/profile/time_profile.h"

namespace cfgprof {

/// A gzipped `perftools.profiles.Profile`, with a sample for each address. Its stack is the inline chain.
std::string pprof_profile(const TimeProfile& profile);

}  // namespace cfgprof
