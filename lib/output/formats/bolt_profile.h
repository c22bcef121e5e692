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

  /// Needs its `calls`. False if it has no symbol, without which BOLT cannot be told of it.
  bool add(const FunctionProfile& function);
  [[nodiscard]] std::string finish() &&;

 private:
  struct Entries {
    Frequency own;  // by the function's own counts
    Frequency from_callers;
  };

  void add_edge(const FunctionProfile& function, std::size_t index);
  void add_call(const CallProfile& call);
  void add_record(std::optional<ElfAddress> from, std::optional<ElfAddress> to, Frequency count,
                  double misprediction_rate = 0);
  void add_place(std::optional<ElfAddress> address);

  Module module_;
  const SymbolTable& symbols_;
  std::map<ElfAddress, Entries> entries_;
  std::string text_;
};

}  // namespace cfgprof
