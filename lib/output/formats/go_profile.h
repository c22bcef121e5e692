#pragma once

#include <string>

#include "model/profile/source_calls.h"

namespace cfgprof {

/// A gzipped pprof file for `go build -pgo`. Each call is a stack of two frames, and its count stands in for samples.
std::string go_profile(const SourceCalls& calls);

}  // namespace cfgprof
