#include "query/stacks/inclusive_cost.h"

#include <algorithm>

#include "base/log.h"
#include "base/number_text.h"

namespace cfgprof {

std::vector<Subtree> subtrees_of(const StackTree& tree) {
  std::vector<Subtree> subtrees(tree.frames.size());
  for (auto id = static_cast<std::uint32_t>(subtrees.size()); id-- > 0;) {
    const StackFrame& frame = tree.frames[id];
    Subtree& own = subtrees[id];
    own = {.first = id, .end = std::max(own.end, id + 1), .cost = own.cost + frame.weight};
    if (frame.parent == StackFrame::kNoParent) continue;
    Subtree& above = subtrees[frame.parent];
    above.end = std::max(above.end, own.end);
    above.cost += own.cost;
  }
  return subtrees;
}

double inclusive_share_of(double cost, double total, double own_share) {
  return std::max(std::min(share_of(cost, total), 1.0), own_share);
}

Failure no_stacks_to_include() {
  return fail(
      "--inclusive needs call stacks, and the selected samples have none; record again with stacks, which are on by "
      "default, or import a recording from `perf record -g` or `--call-graph dwarf`");
}

void warn_of_cut_stacks(const StackTree& tree) {
  constexpr double kMinShareToMention = 0.05;
  const std::vector<Subtree> subtrees = subtrees_of(tree);
  InclusiveCost all;
  InclusiveCost cut;
  for (const Subtree& each : subtrees) {
    const FrameKind kind = tree.frames[each.first].kind;
    all.add(each);
    if (kind == FrameKind::Truncated || kind == FrameKind::Folded) cut.add(each);
  }
  if (const double share = share_of(cut.cost(), all.cost()); share >= kMinShareToMention) {
    log_warning("{} of the samples lack some or all of their callers, whose inclusive shares are therefore too low",
                percent(share));
  }
}

}  // namespace cfgprof
