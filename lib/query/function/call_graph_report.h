#pragma once

#include <optional>

#include "base/progress.h"
#include "model/profile/call_graph.h"
#include "query/catalogue/catalogue.h"
#include "query/function/binary_estimate.h"

namespace cfgprof {

// With a focus, each gives only that function, its callers and its callees.

/// The calls made by every function with evidence. If the selection is one build without samples, its static estimate.
Result<CallGraph> report_call_graph(const Catalogue& catalogue, const std::optional<FunctionName>& focus,
                                    const Progress& progress);

Result<CallGraph> estimate_call_graph(BinaryEstimate& binary, const std::optional<FunctionName>& focus,
                                      const Progress& progress);

}  // namespace cfgprof
