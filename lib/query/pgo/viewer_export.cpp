#include <algorithm>
#include <utility>

#include "analysis/derive/unseen_code.h"
#include "base/log.h"
#include "query/catalogue/build_code.h"
#include "query/catalogue/function_time.h"
#include "query/pgo/exports.h"
#include "query/stacks/time_profile.h"

namespace cfgprof {

Result<Exported<TimeProfile>> export_times(const Catalogue& catalogue, const Progress& progress) {
  ASSIGN_OR_RETURN(TimeProfile times, load_time_profile(catalogue, progress));
  if (times.stacks.frames.empty()) RETURN_IF_ERROR(catalogue.require_samples());
  Coverage coverage{.has_branches = false};
  for (const SampledModule& module : times.modules) {
    for (const SampledFunction& function : module.functions) {
      SampledAddress sum;
      for (const SampledAddress& each : function.addresses) {
        sum = {.samples = saturating_add(sum.samples, each.samples), .cost = sum.cost + each.cost};
      }
      coverage.samples = saturating_add(coverage.samples, sum.samples);
      if (!is_time_only(module.module) && sum.cost > 0 && sum.samples >= kSamplesOfMeasuredFunction &&
          function.name != placeholder_name(module.module)) {
        coverage.measured_share += sum.cost / catalogue.total_amount();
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
  return Exported<TimeProfile>{std::move(times), coverage};
}

Result<TimeProfile> times_of_modules(const Catalogue& catalogue, const Progress& progress) {
  ASSIGN_OR_RETURN(SelectedStacks stacks, select_stacks_for(catalogue, Inclusion::Shown));
  const bool has_callers = stacks.has_stacks;  // which need their lines even if they have no samples
  return time_profile_of(catalogue, std::move(stacks), progress, {.source = has_callers, .warnings = false});
}

Result<Coverage> export_modules(const Catalogue& catalogue, const ModuleWriter& start_module,
                                const FunctionWriter& write, const Progress& progress) {
  RETURN_IF_ERROR(catalogue.require_samples());
  CalleeNames callees(catalogue);
  Coverage coverage;
  UnreadableBuilds unreadable;
  bool is_hottest = true;
  for (const StoredBuild& stored : catalogue.sampled_builds()) {
    start_module(stored.summary.module);
    if (is_time_only(stored.summary.module)) {
      coverage.samples = saturating_add(coverage.samples, stored.summary.samples);
      continue;
    }
    Result<ExportedBuild> build = ExportedBuild::open(catalogue, stored);
    if (!build) {
      unreadable.add(stored, build.error());
      continue;
    }
    if (const Result<> lines = build->require_debug_info(); std::exchange(is_hottest, false) && !lines) {
      log_warning(lines.error().message);
    }
    RETURN_IF_ERROR(build->write_functions(write, callees, coverage, progress));
  }
  unreadable.warn();
  return coverage;
}

}  // namespace cfgprof
