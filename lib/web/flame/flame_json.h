#pragma once

#include <cstddef>
#include <string>

#include "model/profile/stacks/flame_graph.h"

namespace cfgprof {

/// A page has only this much of a function's name.
constexpr std::size_t kFlameNameColumns = 1000;

/// The widest frames of a graph of all stacks, as the JSON that page/flame_types.d.ts describes.
std::string flame_json(const FlameGraph& flame);

}  // namespace cfgprof
