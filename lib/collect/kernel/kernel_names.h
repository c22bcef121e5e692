#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "collect/kernel/kernel_symbols.h"
#include "collect/perf/record.h"
#include "model/code/named_function.h"

namespace cfgprof {

/// Turns addresses in the kernel into offsets of `NamedFunction`s, so that no address is ever stored.
class KernelNames {
 public:
  /// `shift` is how far the sampled kernel lay above the table's. Only the built-in code of another boot can be named.
  void set_symbols(KernelSymbols symbols, std::uint64_t shift = 0);

  /// From now on, the table's modules and BPF programs are used only while `are_current` says so.
  void check_loaded_code_with(std::function<bool()> are_current) { is_loaded_code_current_ = std::move(are_current); }

  /// Follows the loading and unloading of BPF programs and trampolines.
  void apply(const KernelSymbolRecord& record);

  /// Zero for an address with no name.
  FileOffset offset_of(RuntimeAddress address);

  /// The functions that `offset_of` has found since the last call.
  std::vector<NamedFunction> take_used();

 private:
  struct Function {
    FileOffset slot{};
    std::string name;
    bool is_used = false;
  };
  struct Announced {
    AddressRange<RuntimeAddress> range;
    Function function;
  };

  FileOffset use(Function& function, std::uint64_t distance);

  KernelSymbols symbols_;
  std::uint64_t shift_ = 0;
  std::function<bool()> is_loaded_code_current_;
  std::unordered_map<RuntimeAddress, Function> found_;  // by their start in the table
  std::map<RuntimeAddress, Announced> announced_;       // by their end
  std::map<FileOffset, std::string> used_;
};

}  // namespace cfgprof
