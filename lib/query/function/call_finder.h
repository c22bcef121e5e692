#pragma once

#include "query/function/build_profile.h"
#include "query/names/callee_names.h"

namespace cfgprof {

/// Says whom one build's functions call. For one thread at a time; what it is given must outlive it.
class CallFinder {
 public:
  CallFinder(const BuildProfile& build, CalleeNames& others);
  /// From the code alone.
  CallFinder(const Program& program, Module module, CalleeNames& others);

  /// Fills `calls`.
  void add_calls(FunctionProfile& function);

 private:
  [[nodiscard]] std::span<const TakenBranch> branches_from(ElfRange range) const;
  void add_targets(const Cfg& cfg, CallProfile& call);
  std::vector<CallTarget> targets_at(ElfAddress address);
  std::vector<CallTarget> targets_of_import(std::string_view symbol, std::span<const TakenBranch> seen);
  [[nodiscard]] std::optional<FunctionId> stub_at(ElfAddress address) const;
  FunctionName destination_of(const TakenBranch& branch);

  const Program& program_;
  Module module_;
  CalleeNames& others_;
  std::span<const TakenBranch> branches_;
  std::span<const Module> modules_;  // that those lead to
  std::vector<std::string_view> libraries_;
  std::optional<Exports> exports_;
};

}  // namespace cfgprof
