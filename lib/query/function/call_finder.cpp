#include "query/function/call_finder.h"

#include <algorithm>

#include "analysis/derive/call_counts.h"
#include "binary/elf/demangle.h"
#include "binary/elf/dynamic_table.h"

namespace cfgprof {
namespace {

/// Puts the target that traces saw most often in the disassembly, and on the edge of a jump.
void name_lost_target(FunctionProfile& function, const CallProfile& call) {
  if (call.targets.empty() || function.disassembly.empty()) return;
  const Cfg& cfg = function.cfg;
  const std::string& name = call.targets.front().function.name;
  const auto instruction = std::ranges::lower_bound(cfg.instructions, call.at, {}, &Instruction::address);
  function.disassembly[instruction - cfg.instructions.begin()] += fmt::format(" <{}>", name);
  if (call.is_tail) function.edge_targets[cfg.block(call.block).first_edge] = name;
}

}  // namespace

CallFinder::CallFinder(const Program& program, Module module, CalleeNames& callees)
    : program_(program), module_(std::move(module)), callees_(callees), libraries_(needed_libraries(program.image())) {}

CallFinder::CallFinder(const BuildProfile& build, CalleeNames& callees)
    : CallFinder(build.program(), build.context().binary, callees) {
  branches_ = build.branches();
  modules_ = build.modules();
}

void CallFinder::add_calls(FunctionProfile& function) {
  function.calls = count_calls(function);
  for (CallProfile& call : function.calls) {
    add_targets(function.cfg, call);
    share_out(call);
    if (has_lost_target(function.cfg, call)) name_lost_target(function, call);
  }
  // Drop indirect jumps with no known target: they may be switches rather than tail calls.
  std::erase_if(function.calls, [&](const CallProfile& call) {
    return call.is_tail && call.targets.empty() && function.cfg.block(call.block).end != BlockEnd::TailCall;
  });
}

bool CallFinder::has_lost_target(const Cfg& cfg, const CallProfile& call) const {
  if (!program_.image().named_functions() || cfg.patch_at(call.at) != nullptr) return false;
  const std::optional<DecodedInstruction> decoded = program_.decode_at(call.at);
  return decoded && program_.has_lost_target(*decoded);
}

std::span<const TakenBranch> CallFinder::branches_from(ElfRange range) const {
  return {std::ranges::lower_bound(branches_, range.start, {}, &TakenBranch::at),
          std::ranges::lower_bound(branches_, range.end, {}, &TakenBranch::at)};
}

void CallFinder::add_targets(const Cfg& cfg, CallProfile& call) {
  // Only traces know where a patched instruction leads.
  const bool is_patched = cfg.patch_at(call.at) != nullptr;
  if (is_patched || has_lost_target(cfg, call)) call.is_indirect = false;
  const Destination destination = is_patched ? Destination{} : program_.destination_of(call.at);
  const std::span<const TakenBranch> seen = branches_from({call.at, call.at + 1});
  if (!destination.import.empty()) {
    call.is_indirect = false;
    call.targets = targets_of_import(destination.import, seen);
    return;
  }
  const auto add = [&](std::vector<CallTarget> targets, const Tally& tally) {
    for (CallTarget& target : targets) {
      // A PLT stub's counts cover all its callers, so split this call's count by the stub's shares.
      target.observed = Frequency::from_double(target.share * static_cast<double>(tally.count)).value();
      target.traces = target.share * static_cast<double>(tally.traces);
      target.share *= tally.weight;
      call.targets.push_back(std::move(target));
    }
  };
  if (destination.address) {
    call.is_indirect = false;
    Tally tally{.weight = 1};
    for (const TakenBranch& branch : seen) tally += branch.tally;
    add(targets_at(*destination.address), tally);
    return;
  }
  for (const TakenBranch& branch : seen) {
    if (call.is_tail && branch.to && cfg.block_at(*branch.to)) continue;
    // The jump that ends a throw or a longjmp resumes a function, and does not call it.
    if (call.is_tail && !branch.to &&
        callees_.is_within_function(modules_[index_of(branch.target.module)], branch.target.offset))
      continue;
    add(branch.to ? targets_at(*branch.to) : std::vector<CallTarget>{{.function = destination_of(branch), .share = 1}},
        branch.tally);
  }
}

std::optional<FunctionId> CallFinder::stub_at(ElfAddress address) const {
  const std::optional<FunctionId> function = program_.function_at(address);
  return function && program_.import_of(*function) ? function : std::nullopt;
}

FunctionName CallFinder::destination_of(const TakenBranch& branch) {
  if (branch.to) return name_at(module_, program_, *branch.to);
  return callees_.at(modules_[index_of(branch.target.module)], branch.target.offset);
}

/// The functions that a call to `address` reaches, looking through a PLT stub. Their shares add up to 1.
std::vector<CallTarget> CallFinder::targets_at(ElfAddress address) {
  const std::optional<FunctionId> stub = stub_at(address);
  if (!stub) return {{.function = name_at(module_, program_, address), .share = 1}};
  constexpr std::uint64_t kMaxStubBytes = 16;
  std::vector<TakenBranch> seen;
  std::ranges::copy_if(branches_from({address, address + kMaxStubBytes}), std::back_inserter(seen),
                       [&](const TakenBranch& branch) { return program_.function_at(branch.at) == stub; });
  CallProfile through{.targets = targets_of_import(program_.import_of(*stub).value_or(""), seen)};
  if (through.targets.empty()) return {{.function = name_at(module_, program_, address), .share = 1}};
  share_out(through);
  return std::move(through.targets);
}

std::vector<CallTarget> CallFinder::targets_of_import(std::string_view symbol, std::span<const TakenBranch> seen) {
  std::vector<CallTarget> targets;
  for (const TakenBranch& branch : seen) {
    if (branch.to && stub_at(*branch.to)) continue;  // lazy binding: the stub jumps to the resolver's stub
    FunctionName function = destination_of(branch);
    const bool has_symbol = branch.to ? has_symbol_at(program_, function.address) : callees_.has_symbol(function);
    if (!has_symbol && !symbol.empty()) function.name = demangle(symbol);
    targets.push_back({.function = std::move(function), .share = branch.tally.weight, .observed = branch.tally.count});
  }
  if (!targets.empty() || symbol.empty()) return targets;

  if (!exports_) exports_ = exports_of(program_.image());
  if (const auto own = exports_->find(symbol); own != exports_->end()) {
    return {{.function = name_at(module_, program_, own->second), .share = 1}};
  }
  return {
      {.function = callees_.exported(libraries_, symbol).value_or(FunctionName{.name = demangle(symbol)}), .share = 1}};
}

}  // namespace cfgprof
