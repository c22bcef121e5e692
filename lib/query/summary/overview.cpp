#include "query/summary/overview.h"

#include <algorithm>
#include <map>

namespace cfgprof {

Result<Overview> overview_of(const Catalogue& catalogue) {
  const Selection& selection = catalogue.query().selection;
  Overview overview{
      .sources = sources_of(catalogue.sampled_builds()),
      .judged_at = std::min<Timestamp>(std::chrono::system_clock::now(), selection.until.value_or(Timestamp::max())),
      .is_database_empty = catalogue.builds().empty(),
      .measure = catalogue.measure(),
      .other_events = catalogue.other_events(),
      .replaced_builds = catalogue.replaced_builds()};
  for (const StoredBuild& build : catalogue.sampled_builds()) {
    if (!build.has_time()) continue;
    const Sampled time{build.summary.samples, catalogue.amount_of(build)};
    for (const Exposure& exposure : build.exposures) {
      if (catalogue.measure().is_time() && exposure.source.unit != PeriodUnit::Time) overview.time_is_estimated = true;
    }
    overview.builds.push_back({build.summary, time});
    overview.time.samples += time.samples;
    overview.time.amount += time.amount;
    if (build.summary.seen) overview.window = covering(overview.window, *build.summary.seen);
  }

  ASSIGN_OR_RETURN(const std::vector<LabelExposure> exposures,
                   catalogue.database()->label_exposures(selection, catalogue.chosen_builds()));
  std::map<std::pair<std::string, std::string>, Sampled> labels;
  for (const LabelExposure& exposure : exposures) {
    Sampled& time = labels[{exposure.key, exposure.value}];
    time.samples += exposure.samples;
    time.amount += catalogue.amount_of(exposure.source, exposure.weight);
  }
  for (const auto& [label, time] : labels) overview.labels.push_back({label.first, label.second, time});
  std::ranges::stable_sort(overview.labels, {}, [](const Overview::Label& label) {
    return std::pair(std::string_view(label.key), -label.time.amount);
  });

  ASSIGN_OR_RETURN(overview.hosts, judge_hosts(*catalogue.database(), selection, overview.judged_at));
  // Only its samples tell which builds and labels a host has. Its name is known even while it is silent.
  const auto chosen = selection.labels.find("host");
  const bool needs_samples = catalogue.query().binary || selection.labels.size() > selection.labels.count("host");
  std::erase_if(overview.hosts, [&](const JudgedHost& each) {
    if (needs_samples) return !labels.contains({"host", each.sums.host});
    return chosen != selection.labels.end() && chosen->second != each.sums.host;
  });
  return overview;
}

}  // namespace cfgprof
