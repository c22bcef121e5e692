#pragma once

#include <optional>

#include "model/call_graph.h"
#include "pipeline/binary_estimate.h"
#include "pipeline/catalogue.h"
#include "pipeline/progress.h"

namespace cfgprof {

// With a focus, each gives only that function, its callers and its callees.

/// The calls made by every function with evidence. If the selection is one build without samples, its static estimate.
Result<CallGraph> report_call_graph(const Catalogue& catalogue, const std::optional<FunctionName>& focus,
                                    const Progress& progress);

Result<CallGraph> estimate_call_graph(BinaryEstimate& binary, const std::optional<FunctionName>& focus,
                                      const Progress& progress);

}  // namespace cfgprof
