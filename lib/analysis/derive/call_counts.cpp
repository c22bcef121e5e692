#include "analysis/derive/call_counts.h"

#include <algorithm>
#include <tuple>

#include "model/profile/count.h"
#include "model/profile/doubt.h"

namespace cfgprof {
namespace {

/// Sampling by time sees slow callees too often, so a share is never known better than from this many sightings.
constexpr double kMaxTargetSightings = 600;

void add_tail_call(const FunctionProfile& function, BlockId id, std::vector<CallProfile>& calls) {
  const Block& block = function.cfg.block(id);
  const Instruction& jump = function.cfg.instructions_of(id).back();
  std::optional<Count> count;
  for (std::size_t index = block.first_edge; index < block.first_edge + block.edge_count; ++index) {
    const Edge& edge = function.cfg.edges[index];
    if (edge.to || edge.kind == EdgeKind::Fallthrough || edge.kind == EdgeKind::Exception) continue;
    if (!count) count.emplace();
    *count += Count::of(function.edges[index]);
  }
  if (!count) return;
  calls.push_back({.at = jump.address,
                   .block = id,
                   .is_indirect = jump.kind == InstructionKind::IndirectJump,
                   .is_tail = true,
                   .count = count->value,
                   .count_interval = count->interval});
}

}  // namespace

std::vector<CallProfile> count_calls(const FunctionProfile& function) {
  std::vector<CallProfile> calls;
  calls.reserve(function.cfg.calls.size());
  for (const Call& call : function.cfg.calls) {
    Count count = Count::of(function.blocks[index_of(call.block)]);
    if (const CodePatch* patch = function.cfg.patch_at(call.at))
      count = count.part(patch->taken_share, {patch->taken_share, patch->taken_share});
    calls.push_back({.at = call.at,
                     .block = call.block,
                     .is_indirect = !call.target,
                     .count = count.value,
                     .count_interval = count.interval});
  }
  for (std::size_t block = 0; block < function.blocks.size(); ++block) add_tail_call(function, block_id(block), calls);
  std::ranges::stable_sort(calls, {}, &CallProfile::at);
  return calls;
}

void share_out(CallProfile& call) {
  std::ranges::sort(call.targets, {}, [](const CallTarget& target) {
    return std::tie(target.function.module.identity, target.function.address, target.function.name);
  });
  std::vector<CallTarget> merged;
  double total = 0;
  double traces = 0;
  for (CallTarget& target : call.targets) {
    total += target.share;
    traces += target.traces;
    if (merged.empty() || merged.back().function != target.function) {
      merged.push_back(std::move(target));
    } else {
      merged.back().share += target.share;
      merged.back().traces += target.traces;
      merged.back().observed = saturating_add(merged.back().observed, target.observed);
    }
  }
  // A trace that passes a call many times tends to see one target, so it counts once for each.
  const double sightings = traces / (1 + (traces / kMaxTargetSightings));
  for (CallTarget& target : merged) {
    target.share = total > 0 ? target.share / total : 0;
    if (call.is_indirect) target.share_interval = interval_of_share(target.share, sightings);
    const double share = merged.size() == 1 ? 1 : target.share;
    const Count count = Count::of(call).part(share, target.share_interval.value_or(Interval{share, share}));
    target.count = count.value;
    target.count_interval = count.interval;
  }
  std::ranges::stable_sort(merged, std::greater(), &CallTarget::share);
  call.targets = std::move(merged);
}

}  // namespace cfgprof
