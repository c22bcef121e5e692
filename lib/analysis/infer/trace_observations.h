#pragma once

#include "analysis/infer/module_evidence.h"
#include "analysis/infer/observations.h"
#include "analysis/infer/trace_tallies.h"
#include "model/code/static_estimate.h"

namespace cfgprof {

/// Sets the outcomes, and adds measurements, from the traces that passed through a function. `traced_share` is the
/// share of the function's time that they sampled.
void observe_traces(const AnalysedFunction& function, const TraceTallies& tallies, const Source& source,
                    double traced_share, Observations& observations);

}  // namespace cfgprof
