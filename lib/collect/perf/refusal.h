#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "collect/perf/kernel.h"
#include "collect/perf/processor.h"
#include "model/evidence/source.h"

namespace cfgprof {

/// Adds the likely cause and the remedy to an error from `PerfKernel::open`. `paranoid` is the value of
/// kernel.perf_event_paranoid, if it could be read.
Error explain_refusal(Error error, EventTarget target, std::optional<int> paranoid);

/// The message for a machine without performance counters, with what would help.
std::string explain_missing_pmu(const Processor& processor, SourceKind kind);
/// Rewrites an error from opening the event of `source`. One that is not about the hardware is left as it is.
Error explain_pmu_refusal(Error error, const Processor& processor, const Source& source);

}  // namespace cfgprof
