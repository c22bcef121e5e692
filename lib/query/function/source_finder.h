#pragma once

#include <optional>

#include "binary/debug/debug_info.h"
#include "model/profile/profile.h"
#include "query/function/source_files.h"

namespace cfgprof {

/// Adds source positions and source text to the profiles of one build's functions. Not thread-safe.
class SourceFinder {
 public:
  /// Looks for the build's DWARF at once. `paths` are where the binary has been seen.
  SourceFinder(const ElfImage& image, std::span<const std::string> paths, const DebugSearch& search);

  /// Fills `function.source`, if there is DWARF.
  void add_positions(FunctionProfile& function);
  /// Fills `function.source` and `function.lines`.
  void add_lines(FunctionProfile& function);
  /// Explains why a function got no source, and what to do about it.
  [[nodiscard]] std::string why_no_source() const;

 private:
  Result<DebugInfo> debug_info_;
  SourceFiles files_;
};

}  // namespace cfgprof
