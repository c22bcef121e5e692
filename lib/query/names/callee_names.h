#pragma once

#include <map>
#include <unordered_map>

#include "analysis/recover/program.h"
#include "model/profile/call_profile.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// The global functions of a file, by symbol. The keys point into the image.
using Exports = std::unordered_map<std::string_view, ElfAddress>;
Exports exports_of(const ElfImage& image);

/// The function at an address, or `MODULE+0xADDRESS` if there is none.
FunctionName name_at(const Module& module, const Program& program, ElfAddress address);

/// Whether a function starts at the address, and is named by a symbol of its own.
bool has_symbol_at(const Program& program, std::optional<ElfAddress> address);

/// Names the targets of calls in every build of a database, selected or not. It opens each build when first needed, so
/// it is not thread-safe.
class CalleeNames {
 public:
  /// For static estimates, where there are no other builds.
  CalleeNames() = default;
  explicit CalleeNames(const Catalogue& catalogue);

  FunctionName at(const Module& module, FileOffset offset);
  /// Whether a function that `at` gave is named by a symbol of its own.
  bool has_symbol(const FunctionName& function);
  /// Whether the offset is known to lie in a function, but not at its start.
  bool is_within_function(const Module& module, FileOffset offset);
  /// Looks the symbol up in the first of these libraries that has samples and exports it. For an IFUNC, the result is
  /// the implementation with most samples.
  std::optional<FunctionName> exported(std::span<const std::string_view> libraries, std::string_view symbol);

 private:
  struct Opened {
    std::optional<Program> program;
    std::optional<Exports> exports;
    std::map<std::string, FunctionName, std::less<>> exported;
  };
  Opened& open(const Module& module);

  const Catalogue* catalogue_ = nullptr;
  std::vector<StoredBuild> builds_;  // most samples first
  std::map<std::string, Opened> opened_;
};

}  // namespace cfgprof
