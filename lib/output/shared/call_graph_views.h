#pragma once

#include <string>

#include "base/result.h"
#include "model/profile/call_graph.h"
#include "output/shared/view_options.h"

namespace cfgprof {

/// A listing of each function with its callers and its callees.
std::string call_graph_text(const CallGraph& graph, const ViewOptions& options);

std::string call_graph_dot(const CallGraph& graph, const ViewOptions& options);

/// A page without scripts that holds the picture, and the listing under it. Runs Graphviz.
Result<std::string> call_graph_html(const CallGraph& graph, const ViewOptions& options);

}  // namespace cfgprof
