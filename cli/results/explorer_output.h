#pragma once

#include <optional>
#include <string>

#include "cli/results/graph_output.h"
#include "query/function/function_report.h"

namespace cfgprof {

/// Writes the explorer for a whole selection. It opens on `first`, or else on the hottest function.
Result<int> show_explorer(const Catalogue& catalogue, const std::optional<std::string>& first,
                          const GraphOutput& output);

}  // namespace cfgprof
