#pragma once

#include "analysis/derive/findings.h"
#include "query/function/call_finder.h"
#include "query/function/source_finder.h"

namespace cfgprof {

/// Adds source lines, calls and findings to the profiles of one build's functions. Not thread-safe. The arguments of
/// the constructor must outlive it.
class FunctionDetails {
 public:
  FunctionDetails(const BuildProfile& build, const DebugSearch& search, CalleeNames& callees)
      : source_(build.program().image(), build.paths(), search), calls_(build, callees) {}
  /// For the static estimates of a file.
  FunctionDetails(const Program& program, const Module& module, const DebugSearch& search, CalleeNames& callees)
      : source_(program.image(), {}, search), calls_(program, module, callees) {}

  void add_to(FunctionProfile& function) {
    source_.add_lines(function);
    calls_.add_calls(function);
    function.findings = findings_of(function);
  }
  [[nodiscard]] std::string why_no_source() const { return source_.why_no_source(); }

 private:
  SourceFinder source_;
  CallFinder calls_;
};

}  // namespace cfgprof
