#pragma once

#include <optional>

#include "base/progress.h"
#include "model/profile/call_graph.h"
#include "query/catalogue/catalogue.h"
#include "query/function/binary_estimate.h"

namespace cfgprof {

// With a `focus`, the graph has only that function, its callers and its callees. Both functions warn of any function
// that cannot be analysed.

/// The calls made by every function that has evidence, or the static estimate if the selection is one unsampled build.
Result<CallGraph> report_call_graph(const Catalogue& catalogue, const std::optional<FunctionName>& focus,
                                    const Progress& progress);

Result<CallGraph> estimate_call_graph(const BinaryEstimate& binary, std::optional<FunctionId> focus,
                                      const Progress& progress);

}  // namespace cfgprof
