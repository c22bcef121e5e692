#pragma once

#include "collect/options.h"
#include "collect/session/host.h"

namespace cfgprof {

/// Opens each source on the calling process and computes until it delivers. Says which of them work, best first.
std::vector<SourceVerdict> probe_sources(const Host& host);

/// Tries the sources that need a trial, and makes those that deliver nothing fail to open, so that a short run is not
/// wasted on them.
Host without_silent_sources(Host host, const CollectOptions& options);

}  // namespace cfgprof
