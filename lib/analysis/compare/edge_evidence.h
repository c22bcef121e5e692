#pragma once

#include <vector>

#include "analysis/infer/module_evidence.h"
#include "model/profile/profile.h"

namespace cfgprof {

/// The raw observations of one or more edges of a jump, before any fit.
struct EdgeCounts {
  double traversals = 0;
  double traces = 0;  // a lower bound; the flags of one tick count as a trace with one traversal
  double executions = 0;
  double max_per_trace = 1;  // the most traversals that fit in one trace
  double ticks = 0;          // in the target blocks; `EdgeEvidence::others` includes the jump's own block
};

/// One side of a diff's evidence for an edge, and for the other edges of its jump.
struct EdgeEvidence {
  EdgeProfile fitted;
  EdgeCounts own;
  EdgeCounts others;
  bool is_traced = false;    // if not, the traversals come from CPU flags, and have no executions
  double design_effect = 1;  // Kish's design effect of unequal periods: samples for each effective sample
};

/// One entry for each edge of a function that was profiled from this evidence. It is empty for a block's only edge.
std::vector<EdgeEvidence> edge_evidence_of(const FunctionProfile& function, const ModuleEvidence& evidence,
                                           double design_effect);

}  // namespace cfgprof
