#pragma once

#include <vector>

#include "analysis/infer/module_evidence.h"
#include "model/profile/profile.h"

namespace cfgprof {

/// What was seen of some of a jump's ways, before any fit.
struct WayEvidence {
  double passages = 0;
  double traces = 0;  // at least so many held them; a tick's flags are a trace of one passage
  double executions = 0;
  double most_in_a_trace = 1;  // the passages that one trace has room for
  double ticks = 0;            // that fell where the ways lead; the other ways have those of the jump's block too
};

/// What one side of a diff knows of an edge, against the other edges of its jump.
struct EdgeEvidence {
  EdgeProfile fitted;
  WayEvidence own;
  WayEvidence others;
  bool is_traced = false;  // if not, the passages are from flags, and have no executions
  double unevenness = 1;   // the samples that it takes to be worth one, because their periods differ
};

/// For each edge of a function that was profiled from this evidence. A block's only edge gets none.
std::vector<EdgeEvidence> edge_evidence_of(const FunctionProfile& function, const ModuleEvidence& evidence,
                                           double unevenness);

}  // namespace cfgprof
