#pragma once

#include <string>

#include "base/result.h"
#include "model/profile/call_graph.h"
#include "model/profile/diff.h"
#include "output/shared/view_options.h"

namespace cfgprof {

/// A function's control-flow graph in Graphviz's DOT language, under a title and a legend.
std::string cfg_dot(const ProfileContext& context, const FunctionProfile& function, const ViewOptions& options);

/// A function's graph in Graphviz's language, in which only what changed beyond noise has colour.
std::string diff_dot(const GraphChange& graph, const Measure& measure);

std::string call_graph_dot(const CallGraph& graph, const ViewOptions& options);

/// A page without scripts that holds the picture, and the listing under it. Runs Graphviz.
Result<std::string> call_graph_html(const CallGraph& graph, const ViewOptions& options);

}  // namespace cfgprof
