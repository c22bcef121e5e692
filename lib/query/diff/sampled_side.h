#pragma once

#include <vector>

#include "analysis/compare/sample_sizes.h"
#include "analysis/compare/significance.h"
#include "model/profile/diff.h"
#include "query/function/build_profile.h"

namespace cfgprof {

struct SideFunction {
  std::optional<FunctionId> id;  // absent for the code that is in no known function
  std::string name;
  FunctionPlace place;
  double seconds = 0;   // or occurrences of the side's event
  double variance = 0;  // of `seconds`

  /// The samples that it takes to be worth one, because their periods differ.
  [[nodiscard]] double unevenness() const;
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
  SampleSizes sizes;
  double counted_quantum = 0;  // stands in for a sample's size where time may have been counted and not sampled

  // These are for each request, if their number was given.
  [[nodiscard]] SampledTime total_time() const;
  /// The function is one of that module, or null if this side has no time in it.
  [[nodiscard]] SampledTime time_of(const Module& module, const SideFunction* function) const;
  /// For each block of one of its functions.
  [[nodiscard]] std::vector<SampledTime> block_times(const SampledBuild& build, const SideFunction& function,
                                                     const Cfg& cfg) const;
};

KernelTime kernel_time_of(const Catalogue& catalogue);

/// With `user_only`, leaves out the rows that a recording of user mode alone cannot have.
Result<SampledSide> load_side(const Catalogue& catalogue, bool user_only, const Progress& progress);

}  // namespace cfgprof
