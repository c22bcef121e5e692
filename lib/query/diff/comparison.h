#pragma once

#include <optional>
#include <string>

#include "base/progress.h"
#include "model/profile/diff.h"
#include "query/diff/sampled_side.h"

namespace cfgprof {

/// One side of a diff, as the user gave it.
struct SideQuery {
  std::string name;
  Query query;
  std::optional<double> requests;  // positive; given for both sides or for neither
};

enum class DiffParts : std::uint8_t {
  WithoutFlame,
  WithFlame,   // if the sides' stacks can be compared
  NeedsFlame,  // it is an error if they cannot
};

/// Finds the functions, blocks and branches that differ between two selections by more than sampling noise. Fails if
/// they count different events, or select the same samples.
Result<Diff> compare(const SideQuery& before, const SideQuery& after, DiffParts parts, const Progress& progress);

/// The second half of `compare`, once both sides are loaded. It leaves `measure`, `notes` and `flame` empty.
Diff compare_sides(const SampledSide& before, const SampledSide& after, const Progress& progress);

}  // namespace cfgprof
