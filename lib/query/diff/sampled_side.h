#pragma once

#include <vector>

#include "analysis/compare/sample_sizes.h"
#include "analysis/compare/significance.h"
#include "base/progress.h"
#include "model/profile/diff.h"
#include "query/function/build_profile.h"

namespace cfgprof {

/// The time of one function on one side of a diff. A JIT's compilations that share a name are one function, which has
/// the id and the place of the hottest.
struct SideFunction {
  std::optional<FunctionId> id;  // absent for the code that is in no known function
  std::string name;
  FunctionPlace place;
  double seconds = 0;   // or occurrences of the side's event
  double variance = 0;  // of `seconds`

  /// How many of its samples carry the information of one, given that their periods differ. At least 1.
  [[nodiscard]] double design_effect() const;
};

/// One build on one side of a diff.
struct SampledBuild {
  Module module;
  std::optional<BuildProfile> profile;  // absent if its code cannot be read
  std::vector<SideFunction> functions;  // hottest first
};

/// Where the time of one side of a diff went. Its catalogue must outlive it.
struct SampledSide {
  DiffSide summary;
  std::vector<SampledBuild> builds;  // hottest first
  /// That of most of its user time. Where a trace fails, look-ahead leaves a few samples of the timer.
  SourceKind main_source = SourceKind::Timer;
  double seconds = 0;
  double variance = 0;
  SampleSizes sizes;
  double counted_time_step = 0;  // replaces the sample size for time that was counted, not sampled
  bool has_summed_jit = false;   // see `sum_jits_unless_comparable`

  // These three are divided by the number of requests, if that was given.
  [[nodiscard]] SampledTime total_time() const;
  /// `function` is null if this side has no time in it. `is_counted` is for the rows [kernel] and [unsampled].
  [[nodiscard]] SampledTime time_of(const SideFunction* function, bool is_counted = false) const;
  /// Splits a function's time among its blocks.
  [[nodiscard]] std::vector<SampledTime> block_times(const SampledBuild& build, const SideFunction& function,
                                                     const Cfg& cfg) const;
};

KernelTime kernel_time_of(const Catalogue& catalogue);

/// With `user_only`, omits [kernel] and [unsampled], which a recording of user mode does not have.
Result<SampledSide> load_side(const Catalogue& catalogue, bool user_only, const Progress& progress);

/// Sums the kernel's functions into the one row [kernel] on both sides, if one side names much more of the kernel's
/// time than the other, so that its functions would all seem to have grown. Returns whether it did.
bool sum_kernels_unless_comparable(SampledSide& before, SampledSide& after);

/// Likewise sums all JIT code, named or not, into the one row [anonymous code].
bool sum_jits_unless_comparable(SampledSide& before, SampledSide& after);

}  // namespace cfgprof
