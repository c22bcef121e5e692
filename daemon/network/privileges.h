#pragma once

#include "base/result.h"

namespace cfgprof {

// Each holds for good, also for the programs that the process then runs. The user stays, since the database is its own.

/// Gives up every capability, and the means to sample or trace. The process also leaves its terminal's job, takes
/// `name`, and offers itself first when memory runs out.
Result<> become_unprivileged(const char* name);
/// Also gives up sockets, running programs, and memory beyond what analysis may use.
Result<> become_offline();

}  // namespace cfgprof
