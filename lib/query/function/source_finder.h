#pragma once

#include <optional>

#include "binary/debug/debug_info.h"
#include "model/profile/profile.h"
#include "query/function/source_files.h"

namespace cfgprof {

/// Gives one build's functions their source. For one thread at a time.
class SourceFinder {
 public:
  /// Looks for the build's DWARF at once. `paths` are where the binary has been seen.
  SourceFinder(const ElfImage& image, std::span<const std::string> paths, const DebugSearch& search);

  /// Fills `source`, if there is DWARF.
  void add_positions(FunctionProfile& function);
  /// Fills `lines` too.
  void add_lines(FunctionProfile& function);
  /// For a function that got none: the cause and the remedy.
  [[nodiscard]] std::string why_no_source() const;

 private:
  Result<DebugInfo> debug_info_;
  SourceFiles files_;
};

}  // namespace cfgprof
