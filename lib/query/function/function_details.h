#pragma once

#include "query/function/call_finder.h"
#include "query/function/source_finder.h"

namespace cfgprof {

/// Adds to the profiles of one build's functions all that views show beside the graph. For one thread at a time; what
/// it is given must outlive it.
class FunctionDetails {
 public:
  FunctionDetails(const Catalogue& catalogue, const BuildProfile& build, CalleeNames& others);
  /// For static estimates of a file.
  FunctionDetails(const Program& program, const Module& module, const DebugSearch& search, CalleeNames& others);

  /// Fills `source`, `lines`, `calls` and `findings`.
  void add_to(FunctionProfile& function);
  [[nodiscard]] std::string why_no_source() const { return source_.why_no_source(); }

 private:
  SourceFinder source_;
  CallFinder calls_;
};

/// Gives the hottest few functions their findings. One that cannot be analysed gets none.
Result<> add_findings(const Catalogue& catalogue, Ranking& ranking, const Progress& progress);

}  // namespace cfgprof
