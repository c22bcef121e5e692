#pragma once

#include "model/profile/diff.h"
#include "model/profile/stacks/call_tree.h"
#include "query/diff/sampled_side.h"

namespace cfgprof {

struct StackedSide {
  const CallTree& tree;
  const SampledSide& sampled;
};

/// The stacks of both sides in one graph, with each frame's time tested against noise as the diff tests a function's.
/// It follows the diff's measure, its baseline and its matching of functions.
FlameGraph flame_of_change(const StackedSide& before, const StackedSide& after, const Diff& diff);

}  // namespace cfgprof
