#include <algorithm>

#include "common/messages.h"
#include "export/callgrind_profile.h"
#include "export/pprof.h"
#include "output.h"
#include "pipeline/ranking.h"
#include "pipeline/time_profile.h"
#include "pipeline/unread_builds.h"
#include "profile_formats.h"

namespace cfgprof {
namespace {

/// With as many, a function's time is known to within a third.
constexpr std::uint64_t kSamplesOfMeasuredFunction = 10;

}  // namespace

Result<ExportedProfile> export_pprof(const Catalogue& catalogue) {
  RETURN_IF_ERROR(catalogue.require_samples());
  ASSIGN_OR_RETURN(const TimeProfile times, load_time_profile(catalogue, terminal_progress()));
  ExportedProfile profile{.content = pprof_profile(times)};
  for (const SampledModule& module : times.modules) {
    for (const SampledFunction& function : module.functions) {
      SampledAddress sum;
      for (const SampledAddress& each : function.addresses) {
        sum = {.samples = saturating_add(sum.samples, each.samples), .cost = sum.cost + each.cost};
      }
      profile.samples = saturating_add(profile.samples, sum.samples);
      profile.backing += {.measured = sum.samples >= kSamplesOfMeasuredFunction ? sum.cost : 0, .total = sum.cost};
    }
  }
  const auto has_lines = [](const SampledFunction& function) { return !function.source.empty(); };
  if (!times.modules.empty() && std::ranges::none_of(times.modules.front().functions, has_lines)) {
    report_warning(fmt::format("{} has no source lines; compile it with -g, or give --debug-dir",
                               times.modules.front().module.path));
  }
  return profile;
}

Result<ExportedProfile> export_callgrind(const Catalogue& catalogue) {
  RETURN_IF_ERROR(catalogue.require_samples());
  ASSIGN_OR_RETURN(const std::string event, counted_event(catalogue));
  CallgrindProfile callgrind;
  CalleeNames others(catalogue);
  ExportedProfile profile;
  UnreadBuilds unread;
  const auto write = [&](const FunctionProfile& function) {
    callgrind.add(function);
    return true;
  };
  for (const StoredBuild& stored : catalogue.sampled_builds()) {
    const Module& module = stored.summary.module;
    ASSIGN_OR_RETURN(const Evidence evidence, catalogue.evidence(stored, EvidenceDetail::SamplesOnly));
    Result<ExportedBuild> build = ExportedBuild::open(catalogue, stored);
    const auto segments = build ? build->image().segments() : std::span<const LoadSegment>();
    callgrind.start_module(module, sampled_addresses(evidence, segments), std::string(name_without_functions(module)));
    profile.coverage += {.measured = build ? catalogue.share_of(stored) : 0, .total = catalogue.share_of(stored)};
    if (!build) {
      unread.add(stored, build.error());
      continue;
    }
    if (const Result<> lines = build->has_debug_info(); !lines && &stored == catalogue.builds().data()) {
      report_warning(lines.error().message);
    }
    RETURN_IF_ERROR(write_build(stored, std::move(*build), write, others, profile));
  }
  unread.warn();
  profile.content = std::move(callgrind).finish(event);
  return profile;
}

}  // namespace cfgprof
