#pragma once

#include <string>

#include "base/result.h"
#include "collect/perf/processor.h"
#include "model/evidence/source.h"

namespace cfgprof {

// Messages that say why a hardware event cannot be sampled, and what would help.

std::string explain_missing_pmu(const Processor& processor, SourceKind kind);
/// Rewrites an error from opening the event of `source`. One that is not about the hardware is left as it is.
Error explain_pmu_refusal(Error error, const Processor& processor, const Source& source);

}  // namespace cfgprof
