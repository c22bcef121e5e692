#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "model/code/code_patch.h"

namespace cfgprof {

/// A jump and a target that it had at run time.
struct ObservedJump {
  ElfAddress from{};
  ElfAddress to{};
};

/// What a run showed about a function's control flow, and its file does not.
struct Amendments {
  /// Each that starts at an indirect jump becomes an edge, if it is not one already.
  std::vector<ObservedJump> jumps;
  std::vector<CodePatch> patches;  // by address
  /// Calls that end their blocks, since what follows them runs more or less often than they do.
  std::set<ElfAddress> uneven_calls;
  /// Those of them that are left by way of no landing pad, each with the address at which the function resumes, if it
  /// does: the one after a `setjmp`.
  std::map<ElfAddress, std::optional<ElfAddress>> escapes;
};

}  // namespace cfgprof
