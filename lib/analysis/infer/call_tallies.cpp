#include "analysis/infer/call_tallies.h"

#include <algorithm>
#include <cmath>

namespace cfgprof {
namespace {

constexpr double kMinUnevenZScore = 2.5;
constexpr double kMinUnevenShare = 0.02;

Traversals part_of(const Traversals& whole, double count, double executions) {
  if (count < 1 || executions <= 0) return {};
  return {count, std::min(whole.traces, count), executions, std::min(whole.min_traces, count)};
}

Traversals ranges_from(ElfAddress address, const ModuleEvidence& evidence) {
  RowSum sum;
  for (const StraightRun& run : evidence.runs_in({address, address + 1})) sum.add(run.tally);
  return sum.traversals();
}

/// A return may come from any module, so it is counted by the ranges that start at the return address. Those that began
/// with one of the function's own `jumps` are no returns.
Traversals returns_to(ElfAddress address, const Tally& jumps, const ModuleEvidence& evidence) {
  return jumps.count == 0 ? ranges_from(address, evidence) : other_arrivals(address, jumps, evidence);
}

}  // namespace

Traversals other_arrivals(ElfAddress address, const Tally& jumps, const ModuleEvidence& evidence) {
  const ElfRange place{address, address + 1};
  const Traversals arrivals = ranges_from(address, evidence);
  const double others = arrivals.count - static_cast<double>(jumps.count);
  if (others <= 0) return {};
  // A look-ahead trace that begins where a jump leads does not show how the thread got there.
  double beginnings = 0;
  if (evidence.tracing_source().kind == SourceKind::Lookahead) {
    for (const Tick& tick : evidence.ticks_in(place)) beginnings += static_cast<double>(tick.traces);
  }
  return part_of(arrivals, others - beginnings, (arrivals.executions - jumps.weight) * (1 - (beginnings / others)));
}

/// A trace holds as many returns as calls, but for one at each of its ends, however often it passes.
double CallTally::noise() const {
  const auto of_side = [](const Traversals& side) {
    return side.count > 0 ? std::sqrt(side.traces) * side.executions / side.count : 0;
  };
  return std::hypot(of_side(calls), of_side(returns));
}

bool CallTally::is_uneven() const {
  return std::abs(shortfall()) > std::max(kMinUnevenZScore * noise(), kMinUnevenShare * calls.executions);
}

Traversals CallTally::unreturned() const {
  if (shortfall() <= 0) return {};
  return part_of(calls, std::round(calls.count * shortfall() / calls.executions), shortfall());
}

std::vector<CallTally> tally_calls(const Cfg& cfg, const ModuleEvidence& evidence) {
  std::vector<CallTally> tallies;
  tallies.reserve(cfg.calls.size());
  for (const Call& call : cfg.calls) {
    RowSum calls;
    for (const TakenBranch& branch : evidence.branches_in({call.at, call.at + 1})) calls.add(branch.tally);
    const auto instruction = std::ranges::lower_bound(cfg.instructions, call.at, {}, &Instruction::address);
    tallies.push_back({.at = call.at,
                       .return_address = instruction != cfg.instructions.end() ? instruction->end() : call.at,
                       .calls = calls.traversals()});
  }
  std::vector<Tally> jumps(tallies.size());
  for (const Block& block : cfg.blocks) {
    if (block.end == BlockEnd::Return) continue;  // in a recursive function, it is a return that leads there
    for (const TakenBranch& branch : evidence.branches_in(block.range)) {
      if (!branch.to) continue;
      const auto found = std::ranges::lower_bound(tallies, *branch.to, {}, &CallTally::return_address);
      if (found != tallies.end() && found->return_address == *branch.to) jumps[found - tallies.begin()] += branch.tally;
    }
  }
  for (std::size_t i = 0; i < tallies.size(); ++i)
    tallies[i].returns = returns_to(tallies[i].return_address, jumps[i], evidence);
  return tallies;
}

}  // namespace cfgprof
