#pragma once

#include <map>
#include <unordered_map>

#include "analysis/recover/program.h"
#include "model/profile/call_profile.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// The functions that a file offers to others, by symbol. It keeps views into the image.
using Exports = std::unordered_map<std::string_view, ElfAddress>;
Exports exports_of(const ElfImage& image);

FunctionName name_at(const Module& module, const Program& program, ElfAddress address);

/// Names the functions of every build in a database, selected or not. It opens a build when that is first needed, so it
/// is for one thread at a time.
class CalleeNames {
 public:
  /// Without a database it knows of no build.
  CalleeNames() = default;
  explicit CalleeNames(const Catalogue& catalogue);

  FunctionName at(const Module& module, FileOffset offset);
  /// From the first of these libraries that has samples and exports the symbol. An IFUNC gives its hottest choice.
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
