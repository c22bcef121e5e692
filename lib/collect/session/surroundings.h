#pragma once

#include "collect/options.h"
#include "collect/session/host.h"

namespace cfgprof {

/// Checks what a container may withhold from the daemon: the host's pids, the paths of cgroups, and capabilities. It
/// fails if nothing could be sampled or the rules could not be kept, and warns if samples would be poorer.
Result<> check_surroundings(const Host& host, const CollectOptions& options);

}  // namespace cfgprof
