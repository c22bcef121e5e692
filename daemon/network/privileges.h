#pragma once

#include <string>

#include "base/result.h"

namespace cfgprof {

/// Gives up for good every capability, and the means to sample or trace. Root becomes the owner of `database`, which it
/// could not open otherwise. The process also leaves its terminal's job, takes `name`, and offers itself first when
/// memory runs out.
Result<> become_unprivileged(const char* name, const std::string& database);

}  // namespace cfgprof
