#pragma once

#include <string>
#include <vector>

#include "query/diff/comparison.h"
#include "query/diff/sampled_side.h"

namespace cfgprof {

/// Two sides, cut down to what both measured. They live no longer than their catalogues.
struct DiffSides {
  SampledSide before;
  SampledSide after;
  Measure measure;
  std::vector<std::string> notes;
};

Result<Catalogue> open_side(const SideQuery& side);

/// Fails if they count different events, or are the same samples.
Result<DiffSides> load_sides(const SideQuery& before, const Catalogue& old_catalogue, const SideQuery& after,
                             const Catalogue& new_catalogue, const Progress& progress);

}  // namespace cfgprof
