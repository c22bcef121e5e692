#pragma once

#include <string>

#include "model/profile/sample_profile.h"

namespace cfgprof {

/// LLVM's sample profile, as text.
std::string llvm_profile(const SampleProfile& profile);

}  // namespace cfgprof
