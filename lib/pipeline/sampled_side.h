#pragma once

#include <vector>

#include "model/diff.h"
#include "pipeline/build_profile.h"

namespace cfgprof {

struct SideFunction {
  std::optional<FunctionId> id;  // absent for the code that is in no known function
  std::string name;
  FunctionPlace place;
  double seconds = 0;
  double variance = 0;  // of `seconds`
};

struct SampledBuild {
  Module module;
  std::optional<BuildProfile> profile;  // absent if its code cannot be had
  std::vector<SideFunction> functions;  // hottest first

  /// With its disassembly.
  [[nodiscard]] Result<FunctionProfile> described(FunctionId function) const;
};

/// Where the time of one side of a diff went. It lives no longer than its catalogue.
struct SampledSide {
  DiffSide summary;
  std::vector<SampledBuild> builds;  // hottest first
  double seconds = 0;
  double variance = 0;
};

Result<SampledSide> load_side(const Catalogue& catalogue, const Progress& progress);

}  // namespace cfgprof
