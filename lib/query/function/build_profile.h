#pragma once

#include "analysis/infer/blend.h"
#include "query/summary/ranking.h"

namespace cfgprof {

/// One build's code and evidence, from which any of its functions can be profiled.
class BuildProfile {
 public:
  static Result<BuildProfile> load(const Catalogue& catalogue, const StoredBuild& build, Program program);
  /// Reads only what it takes to profile these functions and to name their callees. The others seem never to have run.
  static Result<BuildProfile> load_for(const Catalogue& catalogue, const StoredBuild& build, Program program,
                                       std::vector<FunctionId> functions);

  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] const ProfileContext& context() const { return context_; }
  /// In address order.
  [[nodiscard]] std::vector<FunctionId> functions_with_evidence() const;
  /// Those that start in it, by address, and the modules that their targets count in.
  [[nodiscard]] std::span<const TakenBranch> branches() const { return blend_.branches(); }
  [[nodiscard]] std::span<const Module> modules() const { return modules_; }
  [[nodiscard]] const ModuleEvidence& evidence() const { return blend_.evidence(); }

  /// Any number of threads may call these at once.
  [[nodiscard]] Result<FunctionProfile> profile(FunctionId function, double infrequent_share) const;
  [[nodiscard]] Result<AnalysedFunction> analysis(FunctionId function) const;

 private:
  BuildProfile(const Catalogue& catalogue, const StoredBuild& build, Program program, const Evidence& evidence);
  [[nodiscard]] std::optional<AnalysedFunction> stored_analysis(FunctionId function) const;

  EvidenceReader* reader_;
  Program program_;
  bool analyses_apply_;
  Blend blend_;
  std::vector<Module> modules_;
  ProfileContext context_;
  TimeByFunction times_;
};

}  // namespace cfgprof
