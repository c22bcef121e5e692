#pragma once

#include "query/pgo/folded_names.h"
#include "query/pgo/line_places.h"

namespace cfgprof {

/// Converts one build's instruction counts to the source line counts of a sample profile.
class LineProfile {
 public:
  /// The symbols must outlive it.
  LineProfile(LineDialect dialect, Module module, const SymbolTable& symbols, FoldedNames folded = {})
      : dialect_(dialect), module_(std::move(module)), symbols_(symbols), folded_(std::move(folded)) {}

  /// The function needs its `source` and `calls`. Returns false if it has too little debug information.
  bool add(const FunctionProfile& function);
  [[nodiscard]] bool has_discriminators() const { return has_discriminators_; }
  /// Of several static functions that the compiler cannot tell apart, this adds only the hottest. Returns their names.
  /// `tells_files_apart` is whether it knows a function by its file's name as well as by its own.
  std::vector<std::string> add_to(SampleProfile& profile, bool tells_files_apart = false) const;

 private:
  FunctionBody body_from(const FunctionProfile& function, const LinePlaces& places);
  /// Gives the body to the other functions that were folded into this one. Their lines may be laid out differently, but
  /// a compiler that finds no profile for a function takes it to be cold.
  void add_twins(const FunctionProfile& function, const std::string& name, FunctionBody body);

  LineDialect dialect_;
  Module module_;
  const SymbolTable& symbols_;
  FoldedNames folded_;
  std::map<std::string, std::map<std::string, FunctionBody>> by_name_and_path_;
  SampleProfile twins_;
  Aliases aliases_;
  bool has_discriminators_ = false;
};

}  // namespace cfgprof
