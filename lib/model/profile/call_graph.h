#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "model/code/build_names.h"
#include "model/profile/count.h"
#include "model/profile/profile.h"

namespace cfgprof {

struct CallNode {
  FunctionName function;
  std::uint64_t samples = 0;
  double share = 0;            // of the time, without its callees'; in a static estimate, of the instructions run
  Count calls;                 // its own profile's entries; without a sampled profile, the sum of the arcs into it
  double inclusive_share = 0;  // with its callees', from stacks
};

/// All the direct, or all the indirect, calls from one function to another.
struct CallArc {
  std::uint32_t caller = 0;             // in CallGraph::nodes
  std::optional<std::uint32_t> callee;  // absent for indirect calls whose targets are unknown
  bool is_indirect = false;
  Frequency count;
  std::optional<CountInterval> count_interval;
  double share = 1;                        // of the calls made by the sites that have this callee
  std::optional<Interval> share_interval;  // absent if the code names the callee
  std::uint64_t observed = 0;
  double inclusive_share = 0;  // of the time: that of the stacks that hold this call
  bool is_counted = true;      // false if only stacks saw it; they do not say how often it was made
};

/// Which functions call which, and how often.
struct CallGraph {
  std::vector<SourceKind> sources;  // empty for a static estimate
  CountKind counts = CountKind::Static;
  std::optional<TimeRange> window;
  std::vector<CallNode> nodes;         // hottest first
  std::vector<CallArc> arcs;           // by caller, most calls first
  std::optional<std::uint32_t> focus;  // the node that the others call or are called by
  std::vector<SkippedFunction> skipped;
  Measure measure{};
  BuildNames names{};
  bool has_stacks = false;  // whether there are inclusive shares
};

}  // namespace cfgprof
