#pragma once

#include <algorithm>

#include "model/profile/profile.h"

namespace cfgprof {

/// How often a function that ran was called. Its first block runs more often if a loop begins there.
inline Frequency entry_count(const FunctionProfile& function) {
  Frequency count = function.blocks[index_of(function.cfg.entry)].count;
  for (std::size_t edge = 0; edge < function.edges.size(); ++edge) {
    if (function.cfg.edges[edge].to == function.cfg.entry) count = count - function.edges[edge].count;
  }
  return std::max(count, Frequency(1));
}

}  // namespace cfgprof
