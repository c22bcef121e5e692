#include "analysis/balance/call_balance.h"

#include <algorithm>
#include <ranges>

#include "analysis/balance/call_levels.h"
#include "base/parallel.h"

namespace cfgprof {
namespace {

/// Every report of a module waits for the balance, so it takes in only this much code.
constexpr std::uint64_t kMaxBalancedBytes = 1 << 20;
constexpr std::size_t kMaxBalancedFunctions = 4096;
/// What a report weighs if the callee fills all the traces that enter it. A small callee's says little that the
/// caller's own blocks do not.
constexpr double kWeightOfFullCallee = 8;
constexpr double kMaxWeightOfCallee = 3;

/// The traced functions, by falling number of traces, up to the limit.
std::vector<FunctionId> most_traced(const FunctionTable& functions, const ModuleEvidence& evidence) {
  std::map<FunctionId, std::uint64_t> traces;
  for (const StraightRun& run : evidence.runs()) {
    if (const std::optional<FunctionId> function = functions.function_at(run.at))
      traces[*function] = std::max(traces[*function], run.tally.traces);
  }
  std::vector<std::pair<FunctionId, std::uint64_t>> ranked(traces.begin(), traces.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.second; });
  std::vector<FunctionId> chosen;
  std::uint64_t bytes = 0;
  for (const auto& [function, count] : ranked) {
    std::uint64_t own = 0;
    for (const ElfRange part : functions.parts_of(function)) own += part.end - part.start;
    if (bytes + own > kMaxBalancedBytes || chosen.size() == kMaxBalancedFunctions) continue;
    bytes += own;
    chosen.push_back(function);
  }
  return chosen;
}

ElfAddress address_of(const Blend& blend) { return blend.cfg().address; }

}  // namespace

CallBalance::CallBalance(const FunctionTable& functions, const ModuleEvidence& evidence, const Analyser& analyse) {
  add_members(functions, evidence, analyse);
  const std::vector<std::vector<Member*>> levels = sort_into_levels();
  for (const std::vector<Member*>& level : levels)
    parallel_for(level.size(), [&](std::size_t i) { fit(*level[i], evidence.mean_period()); });

  std::map<const Member*, std::vector<Arrival>> arrivals;
  for (const Member& caller : members_) {
    for (const Transfer& transfer : caller.transfers) arrivals[member_at(transfer.to)].emplace_back(&caller, &transfer);
  }
  for (const std::vector<Member*>& level : levels | std::views::reverse) {
    // All are read before any changes, since recursion can join members of one level.
    std::vector<double> calls;
    for (Member* member : level) {
      calls.push_back(calls_of(*member, arrivals[member]));
      member->blend.set_round_nanoseconds(round_nanoseconds_of(*member, arrivals[member]));
    }
    parallel_for(level.size(), [&](std::size_t i) { level[i]->blend.hold_entries(calls[i]); });
  }
}

const CallBalance::Member* CallBalance::member_at(ElfAddress function) const {
  const auto found =
      std::ranges::lower_bound(members_, function, {}, [](const Member& each) { return address_of(each.blend); });
  return found != members_.end() && address_of(found->blend) == function ? &*found : nullptr;
}

const Blend* CallBalance::blend_of(ElfAddress function) const {
  const Member* member = member_at(function);
  return member != nullptr ? &member->blend : nullptr;
}

void CallBalance::add_members(const FunctionTable& functions, const ModuleEvidence& evidence, const Analyser& analyse) {
  std::vector<FunctionId> chosen = most_traced(functions, evidence);
  std::ranges::sort(chosen, {}, [&](FunctionId function) { return functions.address_of(function); });
  std::map<ElfAddress, Tally> branches_to;
  for (const FunctionId function : chosen) branches_to[functions.address_of(function)] = {};
  for (const TakenBranch& branch : evidence.branches()) {
    if (const auto found = branch.to ? branches_to.find(*branch.to) : branches_to.end(); found != branches_to.end())
      found->second += branch.tally;
  }

  std::vector<std::optional<Member>> made(chosen.size());
  parallel_for(chosen.size(), [&](std::size_t i) {
    Result<AnalysedFunction> analysed = analyse(chosen[i]);
    if (!analysed) return;  // whoever asks for this function gets the error
    Member& member = made[i].emplace(Member{.blend = {std::move(*analysed), evidence}});
    member.transfers = transfers_of(member.blend.cfg(), evidence);
    member.traced_entries = traced_entries(member.blend, branches_to.at(functions.address_of(chosen[i])), evidence);
  });
  for (std::optional<Member>& member : made) {
    if (member) members_.push_back(std::move(*member));
  }
  for (Member& member : members_)
    std::erase_if(member.transfers, [&](const Transfer& transfer) { return member_at(transfer.to) == nullptr; });
}

std::vector<std::vector<CallBalance::Member*>> CallBalance::sort_into_levels() {
  const auto number_of = [&](const Member* member) { return static_cast<std::uint32_t>(member - members_.data()); };
  std::vector<WeightedCall> calls;
  for (const Member& caller : members_) {
    for (const Transfer& transfer : caller.transfers)
      calls.push_back({number_of(&caller), number_of(member_at(transfer.to)), transfer.traced});
  }
  const std::vector<std::uint32_t> numbers = call_levels(static_cast<std::uint32_t>(members_.size()), std::move(calls));
  std::vector<std::vector<Member*>> levels;
  for (Member& member : members_) {
    member.level = numbers[number_of(&member)];
    levels.resize(std::max<std::size_t>(levels.size(), member.level + 1));
    levels[member.level].push_back(&member);
  }
  return levels;
}

void CallBalance::fit(Member& member, double period) const {
  std::vector<CalleeReport> callees;
  for (const Transfer& transfer : member.transfers) {
    const Member& callee = *member_at(transfer.to);
    if (callee.level >= member.level) continue;
    CalleeReport& report = callees.emplace_back(callee.report);
    report.block = transfer.block;
    const double of_block = member.blend.tallies().blocks[index_of(transfer.block)].executions;
    report.share = transfer.share;
    if (transfer.edge) report.share = of_block > 0 ? std::min(transfer.traced / of_block, 1.0) : 0;
  }
  member.blend.fit(callees);

  const Traversals& seen = member.traced_entries;
  const double entries = member.blend.entries();
  if (seen.count == 0 || entries == 0) return;
  const double time = member.blend.inclusive_nanoseconds();
  const double filled = period > 0 ? time / period / seen.traces : 0;
  member.report = {.correction = entries / seen.executions,
                   .weight = std::min(
                       {member.blend.worth_of_entries(seen.traces), kWeightOfFullCallee * filled, kMaxWeightOfCallee}),
                   .nanoseconds = time / entries};
}

double CallBalance::calls_of(const Member& member, std::span<const Arrival> arrivals) {
  double fitted = 0;
  double traced = 0;
  for (const auto& [caller, transfer] : arrivals) {
    fitted += count_of(*transfer, caller->blend);
    traced += transfer->traced;
  }
  // If no trace saw the function entered, its true callers may be missing.
  if (member.traced_entries.count == 0) return std::max(fitted, member.blend.entries());
  return fitted + (std::max(member.traced_entries.executions - traced, 0.0) * member.report.correction);
}

/// That of its busiest caller, in proportion to all its calls.
double CallBalance::round_nanoseconds_of(const Member& member, std::span<const Arrival> arrivals) {
  double most_calls = 0;
  double time = 0;
  for (const auto& [caller, transfer] : arrivals) {
    const double calls = count_of(*transfer, caller->blend);
    if (caller->level <= member.level || calls <= most_calls) continue;
    most_calls = calls;
    time = caller->blend.round_nanoseconds(transfer->block);
  }
  return most_calls > 0 ? time * member.blend.entries() / most_calls : 0;
}

}  // namespace cfgprof
