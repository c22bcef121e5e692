#pragma once

#include "query/pgo/line_places.h"

namespace cfgprof {

/// Converts one build's instruction counts to the source line counts of a sample profile.
class LineProfile {
 public:
  /// The symbols must outlive it.
  LineProfile(Compiler compiler, Module module, const SymbolTable& symbols)
      : compiler_(compiler), module_(std::move(module)), symbols_(symbols) {}

  /// The function needs its `source` and `calls`. Returns false if it has too little debug information.
  bool add(const FunctionProfile& function);
  [[nodiscard]] bool has_discriminators() const { return has_discriminators_; }
  /// Compilers know a function only by its name, so of several with one name this adds only the hottest. Returns the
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
