#include "query/function/build_profile.h"

#include <set>

#include "analysis/estimate/analyser.h"
#include "analysis/estimate/estimate.h"
#include "analysis/infer/blend.h"
#include "model/code/analysis_codec.h"
#include "query/catalogue/build_code.h"

namespace cfgprof {

Result<BuildProfile> BuildProfile::open(const Catalogue& catalogue, const StoredBuild& build) {
  ASSIGN_OR_RETURN(Program program, open_named_program(catalogue, build));
  return load(catalogue, build, std::move(program));
}

Result<BuildProfile> BuildProfile::load(const Catalogue& catalogue, const StoredBuild& build, Program program) {
  ASSIGN_OR_RETURN(const Evidence evidence, catalogue.evidence(build, EvidenceDetail::WithoutTraceStarts));
  return BuildProfile(catalogue, build, std::move(program), evidence);
}

Result<BuildProfile> BuildProfile::load_only(const Catalogue& catalogue, const StoredBuild& build, Program program,
                                             std::span<const FunctionId> functions) {
  ASSIGN_OR_RETURN(const Evidence evidence,
                   catalogue.evidence_in(code_of(build, program, functions), EvidenceDetail::WithoutTraceStarts));
  return BuildProfile(catalogue, build, std::move(program), evidence);
}

BuildProfile::BuildProfile(const Catalogue& catalogue, const StoredBuild& build, Program program,
                           const Evidence& evidence)
    : database_(&catalogue.database()),
      stored_(&build),
      program_(std::move(program)),
      evidence_(
          std::make_unique<ModuleEvidence>(evidence, module_index(0), program_.image().segments(), build.exposures)),
      modules_(evidence.modules),
      context_{.binary = build.summary.module,
               .sources = sources_of({&build, 1}),
               .counts = evidence_->count_kind(),
               .window = build.summary.seen,
               .measure = catalogue.measure(),
               .build_suffix = catalogue.names().suffix(build.summary.module)},
      times_(time_by_function(catalogue, evidence, program_)) {
  // Older databases did not store the architecture.
  context_.binary.architecture = program_.image().architecture();
}

std::vector<FunctionId> BuildProfile::functions_with_evidence() const {
  std::set<FunctionId> functions;
  for (const ElfAddress address : evidence_->addresses()) {
    const std::optional<FunctionId> function = program_.function_at(address);
    if (function && program_.has_graph(*function)) functions.insert(*function);
  }
  return {functions.begin(), functions.end()};
}

bool BuildProfile::has_evidence(FunctionId function) const {
  return program_.has_graph(function) && std::ranges::any_of(program_.parts_of(function), [&](ElfRange part) {
           return !evidence_->ticks_in(part).empty() || !evidence_->runs_in(part).empty();
         });
}

ProfileContext BuildProfile::context_of(FunctionId function) const {
  return has_evidence(function) ? context_
                                : ProfileContext{.binary = context_.binary, .build_suffix = context_.build_suffix};
}

std::optional<AnalysedFunction> BuildProfile::stored_analysis(FunctionId function) const {
  // Symbols change what recovery finds, so stored analyses apply only to the same copy of the build.
  if (program_.image().named_functions() || program_.image().file_size() != stored_->file_size) return std::nullopt;
  const auto bytes =
      (*database_)
          ->analysis(context_.binary.identity, program_.address_of(function), analyser_tag(Strategy::Heuristic));
  if (!bytes || !*bytes) return std::nullopt;
  Result<AnalysedFunction> decoded = decode_analysis(**bytes);
  if (!decoded) return std::nullopt;
  decoded->cfg.name = program_.name_of(function);
  decoded->cfg.symbol = program_.symbol_of(function);
  decoded->cfg.architecture = program_.image().architecture();
  return std::move(*decoded);
}

Result<AnalysedFunction> BuildProfile::analysis(FunctionId function, AmendmentScope scope) const {
  std::optional<AnalysedFunction> stored = stored_analysis(function);
  Result<AnalysedFunction> analysed = stored ? std::move(*stored) : analyse(program_, function, Strategy::Heuristic);
  if (!analysed) return analysed;
  return amend(program_, function, std::move(*analysed), *evidence_, scope);
}

const CallBalance& BuildProfile::balance() const {
  std::call_once(balance_->once, [this] {
    balance_->value.emplace(program_, *evidence_, [this](FunctionId function) { return analysis(function); });
  });
  return *balance_->value;  // NOLINT(bugprone-unchecked-optional-access): it was set above
}

Result<FunctionProfile> BuildProfile::profile(FunctionId function, double infrequent_share,
                                              AmendmentScope scope) const {
  const Blend* balanced = balance().blend_of(program_.address_of(function));
  std::optional<AnalysedFunction> alone;
  if (balanced == nullptr || scope != AmendmentScope::Everything) {
    ASSIGN_OR_RETURN(alone, analysis(function, scope));
    if (balanced != nullptr && alone->cfg == balanced->cfg()) alone.reset();
  }
  FunctionProfile profile =
      alone ? blend(std::move(*alone), *evidence_, infrequent_share) : balanced->profile(infrequent_share);
  if (const auto time = times_.find(function); time != times_.end()) profile.share = time->second.share;
  return profile;
}

Result<FunctionProfile> BuildProfile::profile(FunctionId function, Fitting fitting) const {
  if (fitting == Fitting::WithOthers) return profile(function, 0);
  return analysis(function).map([&](AnalysedFunction alone) { return blend(std::move(alone), *evidence_, 0); });
}

Result<FunctionProfile> BuildProfile::profile_for_display(FunctionId function, double infrequent_share) const {
  const auto estimate = [&](AnalysedFunction analysed) {
    return static_profile(std::move(analysed), infrequent_share);
  };
  Result<FunctionProfile> result =
      has_evidence(function) ? profile(function, infrequent_share) : analysis(function).map(estimate);
  if (!result) return fail("cannot analyse {}: {}", program_.name_of(function), result.error().message);
  program_.describe(*result);
  return result;
}

}  // namespace cfgprof
