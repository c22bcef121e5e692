#pragma once

#include "base/progress.h"
#include "model/profile/stacks/call_tree.h"
#include "model/profile/stacks/time_profile.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

struct CallTreeOptions {
  bool with_inlined = true;  // gives inlined calls frames of their own, where DWARF is found
};

/// The selection's stacks by function, with all threads together. With `--binary`, only the stacks that pass through
/// it. It has no nodes if there are no samples.
Result<CallTree> load_call_tree(const Catalogue& catalogue, const Progress& progress, CallTreeOptions options = {});

/// The tree of a profile's stacks. Its total is theirs, and its `names` are empty.
CallTree call_tree_of(const TimeProfile& profile);

/// The share of the sampled time that is under `[truncated]`. Counted time has no stack to cut, and is left out.
double truncated_share_of(const CallTree& tree);

}  // namespace cfgprof
