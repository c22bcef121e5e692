#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/profile/stacks/breakdown.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// The stacks of a selection in one tree, by module and offset. Reading them opens no binary.
struct SelectedStacks {
  /// Those of the catalogue's builds that have time, hottest first, and then any others that the frames are in. A
  /// frame's module is a position in this.
  std::vector<StoredBuild> builds;
  /// Its weights are amounts of the catalogue's measure. A sample that was taken without a stack is truncated right
  /// above its own frame, in a thread with an empty name. With `--binary`, only the stacks that pass through it.
  StackTree tree;
  bool has_stacks = false;  // whether any of the selection's samples were taken with stacks
  // The time that was counted but not sampled, and so has no callers. Shares of all the time, even with `--binary`.
  double counted_kernel_share = 0;
  double unsampled_share = 0;
};

/// If much of the time was only counted, says that callers' totals lack it.
std::optional<std::string> counted_time_note(const SelectedStacks& stacks);

Result<SelectedStacks> select_stacks(const Catalogue& catalogue);

/// For `top`. The tree is empty unless it is asked for and has real stacks. Fails if there are no samples, or if
/// ordering needs stacks that are missing.
Result<SelectedStacks> select_stacks_for(const Catalogue& catalogue, Inclusion inclusion);

/// Whether `--binary` names the build, or was not given.
bool is_chosen(const Catalogue& catalogue, const Module& module);
std::vector<bool> chosen_among(const Catalogue& catalogue, std::span<const Module> modules);

}  // namespace cfgprof
