#pragma once

#include "collect/aggregate/jit_offsets.h"
#include "model/evidence/evidence.h"

namespace cfgprof {

inline JitUse use_of_tick(const TickRow& tick) {
  return tick.role == TickRole::Sample ? JitUse::Time : JitUse::Branches;
}

/// Calls `visit` with each location in a group's rows, and what it is used for.
template <typename Visit>
void for_each_location(const EvidenceGroup& group, const Visit& visit) {
  for (const TickRow& tick : group.ticks) visit(tick.at, use_of_tick(tick));
  for (const StackFrame& frame : group.stacks.frames) {
    if (frame.kind == FrameKind::Code) visit(frame.at, JitUse::Time);
  }
  for (const BranchRow& branch : group.branches) {
    visit(branch.from, JitUse::Branches);
    visit(branch.to, JitUse::Branches);
  }
  for (const RangeRow& range : group.ranges) {
    visit(CodeLocation{range.module, range.start}, JitUse::Branches);
    visit(CodeLocation{range.module, range.end}, JitUse::Branches);
  }
}

}  // namespace cfgprof
