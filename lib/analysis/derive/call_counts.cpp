#include "analysis/derive/call_counts.h"

#include <algorithm>
#include <tuple>

namespace cfgprof {
namespace {

void add_tail_call(const FunctionProfile& function, BlockId id, std::vector<CallProfile>& calls) {
  const Block& block = function.cfg.block(id);
  const Instruction& jump = function.cfg.instructions_of(id).back();
  std::optional<Frequency> count;
  for (std::size_t index = block.first_edge; index < block.first_edge + block.edge_count; ++index) {
    const Edge& edge = function.cfg.edges[index];
    if (edge.to || edge.kind == EdgeKind::Fallthrough || edge.kind == EdgeKind::Exception) continue;
    count = count.value_or(Frequency()) + function.edges[index].count;
  }
  if (!count) return;
  calls.push_back({.at = jump.address,
                   .block = id,
                   .is_indirect = jump.kind == InstructionKind::IndirectJump,
                   .is_tail = true,
                   .count = *count});
}

}  // namespace

std::vector<CallProfile> count_calls(const FunctionProfile& function) {
  std::vector<CallProfile> calls;
  calls.reserve(function.cfg.calls.size());
  for (const Call& call : function.cfg.calls) {
    Frequency count = function.blocks[index_of(call.block)].count;
    if (const CodePatch* patch = function.cfg.patch_at(call.at))
      count = Frequency::from_double(count.to_double() * patch->taken_share);
    calls.push_back({.at = call.at, .block = call.block, .is_indirect = !call.target, .count = count});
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
  for (CallTarget& target : call.targets) {
    total += target.share;
    if (merged.empty() || merged.back().function != target.function) {
      merged.push_back(std::move(target));
    } else {
      merged.back().share += target.share;
      merged.back().observed = saturating_add(merged.back().observed, target.observed);
    }
  }
  for (CallTarget& target : merged) {
    target.share = total > 0 ? target.share / total : 0;
    target.count = merged.size() == 1 ? call.count : Frequency::from_double(call.count.to_double() * target.share);
  }
  std::ranges::stable_sort(merged, std::greater(), &CallTarget::share);
  call.targets = std::move(merged);
}

}  // namespace cfgprof
