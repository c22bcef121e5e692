#pragma once

#include "query/pgo/line_places.h"

namespace cfgprof {

/// Turns one build's counts of instructions into counts of lines.
class LineProfile {
 public:
  /// The symbols must outlive it.
  LineProfile(Compiler compiler, Module module, const SymbolTable& symbols)
      : compiler_(compiler), module_(std::move(module)), symbols_(symbols) {}

  /// Needs its `source` and `calls`. False if its debug information does not suffice.
  bool add(const FunctionProfile& function);
  [[nodiscard]] bool has_discriminators() const { return has_discriminators_; }
  /// Compilers know a function only by its name, so of several with one name this adds only the hottest. It gives the
  /// names for which that happened.
  std::vector<std::string> add_to(SampleProfile& profile) const;

 private:
  Compiler compiler_;
  Module module_;
  const SymbolTable& symbols_;
  std::map<std::string, std::map<std::string, FunctionBody>> by_name_and_file_;
  Aliases aliases_;
  bool has_discriminators_ = false;
};

}  // namespace cfgprof
