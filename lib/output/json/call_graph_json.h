#pragma once

#include <string>

#include "model/profile/call_graph.h"

namespace cfgprof {

std::string call_graph_json(const CallGraph& graph);

}  // namespace cfgprof
