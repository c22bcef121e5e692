#pragma once

#include "query/function/build_profile.h"
#include "query/names/callee_names.h"

namespace cfgprof {

/// Finds the targets of the calls in one build's functions. Not thread-safe. The arguments of the constructor must
/// outlive it.
class CallFinder {
 public:
  CallFinder(const BuildProfile& build, CalleeNames& callees);
  /// For static estimates, which have no sampled branches.
  CallFinder(const Program& program, Module module, CalleeNames& callees);

  /// Fills `function.calls`.
  void add_calls(FunctionProfile& function);

 private:
  [[nodiscard]] std::span<const TakenBranch> branches_from(ElfRange range) const;
  [[nodiscard]] bool has_lost_target(const Cfg& cfg, const CallProfile& call) const;
  void add_targets(const Cfg& cfg, CallProfile& call);
  std::vector<CallTarget> targets_at(ElfAddress address);
  std::vector<CallTarget> targets_of_import(std::string_view symbol, std::span<const TakenBranch> seen);
  [[nodiscard]] std::optional<FunctionId> stub_at(ElfAddress address) const;
  FunctionName destination_of(const TakenBranch& branch);

  const Program& program_;
  Module module_;
  CalleeNames& callees_;
  std::span<const TakenBranch> branches_;
  std::span<const Module> modules_;  // the modules that the branches' targets are in
  std::vector<std::string_view> libraries_;
  std::optional<Exports> exports_;
};

}  // namespace cfgprof
