#pragma once

#include <optional>

#include "base/result.h"
#include "collect/perf/kernel.h"

namespace cfgprof {

/// Adds the likely cause and the remedy to an error from `PerfKernel::open`. `paranoid` is the value of
/// kernel.perf_event_paranoid, if it could be read.
Error explain_refusal(Error error, EventTarget target, std::optional<int> paranoid);

}  // namespace cfgprof
