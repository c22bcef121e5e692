#pragma once

#include "model/profile/sample_profile.h"

namespace cfgprof {

/// Moves and copies a profile's counts to where this major version of GCC looks for them.
void arrange_for_gcc(SampleProfile& profile, unsigned gcc_version);

}  // namespace cfgprof
