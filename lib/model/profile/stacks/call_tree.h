#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/code/address.h"
#include "model/code/build_names.h"
#include "model/evidence/measure.h"

namespace cfgprof {

/// A name that appears in stacks: a function, or a marker such as `[truncated]`.
struct TreeFunction {
  std::string name;
  std::optional<std::uint32_t> binary;  // in CallTree::binaries; absent for a marker
  /// Of the compiled function that holds the code: for an inlined one, the function that it was inlined into. Absent
  /// for code in no known function.
  std::optional<ElfAddress> address;
  bool is_inlined = false;
  bool has_graph = false;  // whether the function at `address` can be drawn
};

/// A function, as reached by one path of calls.
struct TreeNode {
  std::optional<std::uint32_t> parent;  // an earlier node; absent for an outermost frame
  std::uint32_t function = 0;           // in CallTree::functions
  std::uint64_t samples = 0;            // of the stacks that end here
  double self = 0;                      // their nanoseconds, or else occurrences of the measure's event
  double total = 0;                     // with its callees'
};

/// The selected samples' stacks, by function. It holds all of their time: a sample with no stack is under
/// `[truncated]`.
struct CallTree {
  std::vector<Module> binaries;
  std::vector<TreeFunction> functions;
  std::vector<TreeNode> nodes;  // depth first, with siblings by name
  double total = 0;             // of the whole selection, even with `--binary`; shares are of this
  bool has_stacks = false;      // whether any of the samples were taken with stacks
  std::optional<TimeRange> window;
  Measure measure{};
  BuildNames names{};
  std::vector<std::string> notes{};  // for the user: which time lacks its callers
};

}  // namespace cfgprof
