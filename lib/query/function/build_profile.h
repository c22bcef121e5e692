#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "analysis/amend/amend.h"
#include "analysis/balance/call_balance.h"
#include "analysis/infer/module_evidence.h"
#include "model/code/static_estimate.h"
#include "query/catalogue/function_time.h"

namespace cfgprof {

/// Whether a function's counts are fitted to those of its callers and callees, which takes the whole build's.
enum class Fitting : std::uint8_t { WithOthers, Alone };

/// One build's code and evidence, from which any of its functions can be profiled. Thread-safe. The catalogue must
/// outlive it.
class BuildProfile {
 public:
  static Result<BuildProfile> open(const Catalogue& catalogue, const StoredBuild& build);
  /// Like `open`, for a caller that has opened the code already.
  static Result<BuildProfile> load(const Catalogue& catalogue, const StoredBuild& build, Program program);
  /// Reads only the evidence of those functions, which is enough for `Fitting::Alone`.
  static Result<BuildProfile> load_only(const Catalogue& catalogue, const StoredBuild& build, Program program,
                                        std::span<const FunctionId> functions);

  [[nodiscard]] const Program& program() const { return program_; }
  /// The paths at which the binary has been seen.
  [[nodiscard]] std::span<const std::string> paths() const { return stored_->paths; }
  [[nodiscard]] const TimeByFunction& times() const { return times_; }
  [[nodiscard]] const ProfileContext& context() const { return context_; }
  /// In address order; only those that have graphs.
  [[nodiscard]] std::vector<FunctionId> functions_with_evidence() const;
  [[nodiscard]] bool has_evidence(FunctionId function) const;
  /// The taken branches that start in this build, by address. Their targets index `modules()`.
  [[nodiscard]] std::span<const TakenBranch> branches() const { return evidence_->branches(); }
  [[nodiscard]] std::span<const Module> modules() const { return modules_; }
  [[nodiscard]] const ModuleEvidence& evidence() const { return *evidence_; }

  /// The function's graph, amended by its traces, and its static estimate.
  [[nodiscard]] Result<AnalysedFunction> analysis(FunctionId function,
                                                  AmendmentScope scope = AmendmentScope::Everything) const;
  /// Blends the static estimate with the evidence.
  [[nodiscard]] Result<FunctionProfile> profile(FunctionId function, double infrequent_share,
                                                AmendmentScope scope = AmendmentScope::Everything) const;
  [[nodiscard]] Result<FunctionProfile> profile(FunctionId function, Fitting fitting) const;
  /// Like `profile`, but with the disassembly, and a function without evidence gets its static estimate.
  [[nodiscard]] Result<FunctionProfile> profile_for_display(FunctionId function, double infrequent_share) const;
  /// The context that goes with `profile_for_display`: it says whether the counts are static.
  [[nodiscard]] ProfileContext context_of(FunctionId function) const;

 private:
  BuildProfile(const Catalogue& catalogue, const StoredBuild& build, Program program, const Evidence& evidence);
  [[nodiscard]] std::optional<AnalysedFunction> stored_analysis(FunctionId function) const;
  [[nodiscard]] const CallBalance& balance() const;

  const Database* database_;
  const StoredBuild* stored_;
  Program program_;
  std::unique_ptr<const ModuleEvidence> evidence_;  // the balance points to it, so it must not move
  std::vector<Module> modules_;
  ProfileContext context_;
  TimeByFunction times_;
  struct LazyBalance {
    std::once_flag once;
    std::optional<CallBalance> value;
  };
  std::unique_ptr<LazyBalance> balance_ = std::make_unique<LazyBalance>();
};

}  // namespace cfgprof
