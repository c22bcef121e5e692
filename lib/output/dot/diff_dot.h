#pragma once

#include <string>

#include "model/profile/diff.h"

namespace cfgprof {

/// A function's graph in Graphviz's language, in which only what changed beyond noise has colour.
std::string diff_dot(const GraphChange& graph, const Measure& measure);

}  // namespace cfgprof
