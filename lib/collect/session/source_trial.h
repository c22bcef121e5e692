#pragma once

#include "collect/session/host.h"

namespace cfgprof {

/// Opens a source on the calling process, and computes until it delivers. An error says why it did not.
Result<> try_source(const Host& host, const SourceFactory& factory);

/// Tries the sources that need a trial, and makes those that deliver nothing fail to open, so that a short run is not
/// wasted on them.
Host without_silent_sources(Host host, const CollectOptions& options);

}  // namespace cfgprof
