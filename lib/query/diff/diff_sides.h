#pragma once

#include <optional>
#include <string>
#include <vector>

#include "query/diff/sampled_side.h"

namespace cfgprof {

/// One side of a diff, as the user gave it.
struct SideQuery {
  std::string name;
  Query query;
  std::optional<double> requests;  // positive; given for both sides or for neither
};

/// Both sides of a diff, reduced to what both measured. Their catalogues must outlive them.
struct DiffSides {
  SampledSide before;
  SampledSide after;
  Measure measure;
  std::vector<std::string> notes;
};

Result<Catalogue> open_side(const SideQuery& side);

/// Fails if the sides count different events, or select the same samples.
Result<DiffSides> load_sides(const SideQuery& before, const Catalogue& old_catalogue, const SideQuery& after,
                             const Catalogue& new_catalogue, const Progress& progress);

}  // namespace cfgprof
