#include "pipeline/overview.h"

#include <algorithm>
#include <map>

#include "infer/cost_model.h"

namespace cfgprof {
namespace {

double seconds_of(const Source& source, double weight) { return weight * nanoseconds_per(source.unit) / 1e9; }

void add_build(const StoredBuild& build, Overview& overview) {
  CpuTime time{.samples = build.summary.samples};
  for (const Exposure& exposure : build.exposures) {
    time.seconds += seconds_of(exposure.source, exposure.weight);
    if (exposure.source.unit != PeriodUnit::Time) overview.time_is_estimated = true;
  }
  if (time.samples == 0) return;
  overview.builds.push_back({build.summary, time});
  overview.time.samples += time.samples;
  overview.time.seconds += time.seconds;
  if (build.summary.seen) overview.window = covering(overview.window, *build.summary.seen);
}

}  // namespace

Result<Overview> overview_of(const Catalogue& catalogue) {
  const Selection& selection = catalogue.query().selection;
  Overview overview{.sources = sources_of(catalogue.sampled_builds())};
  for (const StoredBuild& build : catalogue.sampled_builds()) add_build(build, overview);

  ASSIGN_OR_RETURN(const std::vector<LabelExposure> exposures, catalogue.reader().label_exposures(selection));
  std::map<std::pair<std::string, std::string>, CpuTime> labels;
  for (const LabelExposure& exposure : exposures) {
    CpuTime& time = labels[{exposure.key, exposure.value}];
    time.samples += exposure.samples;
    time.seconds += seconds_of(exposure.source, exposure.weight);
  }
  for (const auto& [label, time] : labels) overview.labels.push_back({label.first, label.second, time});
  std::ranges::stable_sort(overview.labels, {}, [](const Overview::Label& label) {
    return std::pair(std::string_view(label.key), -label.time.seconds);
  });

  ASSIGN_OR_RETURN(overview.hosts, catalogue.reader().health(selection));
  if (!selection.labels.empty()) {
    std::erase_if(overview.hosts, [&](const HostHealth& each) { return !labels.contains({"host", each.host}); });
  }
  std::ranges::sort(overview.hosts, {}, &HostHealth::host);
  return overview;
}

}  // namespace cfgprof
