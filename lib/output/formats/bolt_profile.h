#pragma once

#include <map>
#include <string>

#include "model/code/symbol_table.h"
#include "model/profile/profile.h"

namespace cfgprof {

/// One build's branch counts in BOLT's fdata form.
class BoltProfile {
 public:
  /// The symbols must outlive it.
  BoltProfile(Module module, const SymbolTable& symbols) : module_(std::move(module)), symbols_(symbols) {}

  /// The function's `calls` must be filled in. Returns false if it has no symbol, since BOLT finds functions by name.
  bool add(const FunctionProfile& function);
  [[nodiscard]] std::string finish() &&;

 private:
  /// How often a function was entered.
  struct Entries {
    Frequency own;  // by the function's own counts
    Frequency from_callers;
  };

  void add_edge(const FunctionProfile& function, std::size_t index);
  void add_call(const CallProfile& call);
  void add_record(std::optional<ElfAddress> from, std::optional<ElfAddress> to, Frequency count,
                  double misprediction_rate = 0);
  void add_location(std::optional<ElfAddress> address);

  Module module_;
  const SymbolTable& symbols_;
  std::map<ElfAddress, Entries> entries_;
  std::string text_;
};

}  // namespace cfgprof
