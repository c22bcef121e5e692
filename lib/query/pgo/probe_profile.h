#pragma once

#include <set>

#include "model/code/probe_table.h"
#include "model/profile/profile.h"
#include "model/profile/sample_profile.h"
#include "query/pgo/folded_names.h"

namespace cfgprof {

/// Converts one build's block counts to the pseudo-probe counts of a sample profile.
class ProbeProfile {
 public:
  /// The tables must outlive it.
  ProbeProfile(Module module, const SymbolTable& symbols, const ProbeTable& table, FoldedNames folded = {})
      : module_(std::move(module)), symbols_(symbols), table_(table), folded_(std::move(folded)) {}

  /// The function needs its `calls`. Returns false if it has no probes.
  bool add(const FunctionProfile& function);
  void add_to(SampleProfile& profile) const;

 private:
  /// Returns a scope's body, after adding `count` to its total and to the totals of the bodies that it is inlined into.
  FunctionBody& body_of(std::uint32_t scope, double count);
  [[nodiscard]] std::uint32_t outermost_function(std::uint32_t scope) const;
  /// The source functions that this code implements: several if the linker folded identical ones. It also records the
  /// code's symbol as an alias.
  std::set<std::uint32_t> functions_of(const Cfg& cfg);

  Module module_;
  const SymbolTable& symbols_;
  const ProbeTable& table_;
  FoldedNames folded_;
  SampleProfile profile_;
  std::map<std::string, std::set<std::string>> twins_;  // by the name of the function that was kept
  Aliases aliases_;
};

}  // namespace cfgprof
