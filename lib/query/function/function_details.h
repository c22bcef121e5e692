#pragma once

#include "binary/debug/debug_info.h"
#include "query/findings/call_times.h"
#include "query/function/call_finder.h"
#include "query/function/source_files.h"

namespace cfgprof {

/// Adds source lines, calls and findings to the profiles of one build's functions. Not thread-safe. The arguments of
/// the constructor must outlive it.
class FunctionDetails {
 public:
  FunctionDetails(const BuildProfile& build, const DebugSearch& search, CalleeNames& callees, const CallTimes& times)
      : FunctionDetails(build.program().image(), build.paths(), search, CallFinder(build, callees)) {
    build_ = &build;
    times_ = &times;
  }
  /// Looks for the build's DWARF at once. `paths` are where the binary has been seen.
  FunctionDetails(const ElfImage& image, std::span<const std::string> paths, const DebugSearch& search,
                  CallFinder calls);

  void add_to(FunctionProfile& function);
  /// Explains why a function got no source, and what to do about it.
  [[nodiscard]] std::string why_no_source() const;

 private:
  void add_times_and_findings(FunctionProfile& shown);

  Result<DebugInfo> debug_info_;
  SourceFiles files_;
  CallFinder calls_;
  // Null for a static estimate, which has no findings.
  const BuildProfile* build_ = nullptr;
  const CallTimes* times_ = nullptr;
};

}  // namespace cfgprof
