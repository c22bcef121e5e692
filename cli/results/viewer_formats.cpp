#include <algorithm>
#include <utility>

#include "analysis/derive/unseen_code.h"
#include "base/log.h"
#include "cli/results/output.h"
#include "cli/results/profile_formats.h"
#include "output/formats/callgrind_profile.h"
#include "output/formats/pprof.h"
#include "query/catalogue/unreadable_builds.h"
#include "query/summary/ranking.h"
#include "query/summary/time_profile.h"

namespace cfgprof {

Result<ExportedProfile> export_pprof(const Catalogue& catalogue) {
  RETURN_IF_ERROR(catalogue.require_samples());
  ASSIGN_OR_RETURN(const TimeProfile times, load_time_profile(catalogue, terminal_progress()));
  ExportedProfile profile{.content = pprof_profile(times)};
  for (const SampledModule& module : times.modules) {
    if (is_time_only(module.module)) continue;
    for (const SampledFunction& function : module.functions) {
      SampledAddress sum;
      for (const SampledAddress& each : function.addresses) {
        sum = {.samples = saturating_add(sum.samples, each.samples), .cost = sum.cost + each.cost};
      }
      profile.samples = saturating_add(profile.samples, sum.samples);
      if (sum.cost > 0 && sum.samples >= kSamplesOfMeasuredFunction &&
          function.name != name_without_functions(module.module)) {
        profile.measured += sum.cost / catalogue.total_amount();
      }
    }
  }
  const auto has_lines = [](const SampledFunction& function) { return !function.source.empty(); };
  const auto file =
      std::ranges::find(times.modules, ModuleKind::File, [](const SampledModule& each) { return each.module.kind; });
  if (file != times.modules.end() && std::ranges::none_of(file->functions, has_lines)) {
    log_warning(
        "{} has no source lines; compile it with -g, or give --debug-dir. If it has been rebuilt, record it again",
        file->module.path);
  }
  return profile;
}

Result<ExportedProfile> export_callgrind(const Catalogue& catalogue) {
  RETURN_IF_ERROR(catalogue.require_samples());
  CallgrindProfile callgrind(catalogue.names());
  CalleeNames others(catalogue);
  ExportedProfile profile;
  UnreadBuilds unread;
  bool is_hottest = true;
  const auto write = [&](const FunctionProfile& function) {
    callgrind.add(function);
    return true;
  };
  for (const StoredBuild& stored : catalogue.sampled_builds()) {
    const Module& module = stored.summary.module;
    ASSIGN_OR_RETURN(const Evidence evidence, catalogue.evidence(stored, EvidenceDetail::SamplesOnly));
    Result<ExportedBuild> build = ExportedBuild::open(catalogue, stored);
    const auto segments = build ? build->image().segments() : std::span<const LoadSegment>();
    callgrind.start_module(module, sampled_addresses(catalogue, evidence, segments),
                           std::string(name_without_functions(module)));
    if (!build) {
      unread.add(stored, build.error());
      continue;
    }
    if (const Result<> lines = build->has_debug_info(); std::exchange(is_hottest, false) && !lines) {
      log_warning(lines.error().message);
    }
    RETURN_IF_ERROR(write_build(stored, std::move(*build), write, others, profile));
  }
  unread.warn();
  profile.content = std::move(callgrind).finish(catalogue.measure());
  return profile;
}

}  // namespace cfgprof
