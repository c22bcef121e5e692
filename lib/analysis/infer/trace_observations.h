#pragma once

#include "analysis/infer/module_evidence.h"
#include "analysis/infer/observations.h"
#include "analysis/infer/trace_tallies.h"
#include "model/code/static_estimate.h"

namespace cfgprof {

/// Sets the outcomes, and adds readings, from the traces that passed through a function, which stand for a share of its
/// time.
void observe_traces(const AnalysedFunction& function, const TraceTallies& tallies, const Source& source,
                    double traced_share, Observations& observations);

}  // namespace cfgprof
