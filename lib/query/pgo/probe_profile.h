#pragma once

#include <set>

#include "model/code/probe_table.h"
#include "model/profile/profile.h"
#include "model/profile/sample_profile.h"

namespace cfgprof {

/// Turns one build's counts of blocks into counts of pseudo-probes.
class ProbeProfile {
 public:
  /// The tables must outlive it.
  ProbeProfile(Module module, const SymbolTable& symbols, const ProbeTable& table)
      : module_(std::move(module)), symbols_(symbols), table_(table) {}

  /// Needs its `calls`. False if it has no probes.
  bool add(const FunctionProfile& function);
  void add_to(SampleProfile& profile) const;

 private:
  /// Adds `count` to its total, and to the totals of those that it is inlined into.
  FunctionBody& body_of(std::uint32_t scope, double count);
  [[nodiscard]] std::uint32_t outermost_function(std::uint32_t scope) const;
  /// The source's functions that this code is: several, if the linker has folded them. Notes its symbol as an alias.
  std::set<std::uint32_t> functions_of(const Cfg& cfg);

  Module module_;
  const SymbolTable& symbols_;
  const ProbeTable& table_;
  SampleProfile profile_;
  Aliases aliases_;
};

}  // namespace cfgprof
