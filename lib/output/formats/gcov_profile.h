#pragma once

#include <string>

#include "model/profile/sample_profile.h"

namespace cfgprof {

/// GCC's AutoFDO profile, version 2.
std::string gcov_profile(const SampleProfile& profile);

}  // namespace cfgprof
