#include "query/summary/breakdown.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/number_text.h"
#include "base/text.h"
#include "query/stacks/inclusive_cost.h"
#include "query/stacks/selected_stacks.h"
#include "query/summary/source_breakdown.h"

namespace cfgprof {
namespace {

using BreakdownRows = std::vector<BreakdownRow>;

Result<BreakdownRows> rows_by_binary(const Catalogue& catalogue, Inclusion inclusion) {
  ASSIGN_OR_RETURN(const SelectedStacks stacks, select_stacks_for(catalogue, inclusion));
  std::vector<InclusiveCost> costs(stacks.builds.size());
  for (const Subtree& each : subtrees_of(stacks.tree)) {
    const StackFrame& frame = stacks.tree.frames[each.first];
    if (frame.kind == FrameKind::Code) costs[index_of(frame.at.module)].add(each);
  }
  BreakdownRows rows;
  for (std::size_t i = 0; i < costs.size(); ++i) {
    const BuildSummary& build = stacks.builds[i].summary;
    if (!is_chosen(catalogue, build.module)) continue;
    BreakdownRow& row = rows.emplace_back(
        BreakdownRow{.binary = build.module, .samples = build.samples, .share = catalogue.share_of(stacks.builds[i])});
    if (stacks.has_stacks)
      row.inclusive_share = inclusive_share_of(costs[i].cost(), catalogue.total_amount(), row.share);
  }
  return rows;
}

/// The time of one thread, or under one value of a label.
struct GroupTime {
  std::uint64_t samples = 0;
  double own = 0;    // in the chosen binaries
  double below = 0;  // in other binaries that those called
};

struct GroupTimes {
  std::map<std::string, GroupTime> by_name;
  double below = 0;  // of all stacks, also those in no group
  bool has_stacks = false;
};

Result<GroupTimes> times_by_thread(const Catalogue& catalogue, const Selection& selection) {
  ASSIGN_OR_RETURN(const Evidence stored, catalogue.database()->stacks(selection));
  const bool takes_all = !catalogue.query().binary;
  const std::vector<bool> is_chosen_module = chosen_among(catalogue, stored.modules);
  GroupTimes times;
  for (const EvidenceGroup& group : stored.groups) {
    times.has_stacks = times.has_stacks || (group.source.has_stacks && !group.stacks.frames.empty());
    GroupTime* thread = nullptr;  // a tree begins with one
    InclusiveCost passing;
    for (const Subtree& each : subtrees_of(group.stacks)) {
      const StackFrame& frame = group.stacks.frames[each.first];
      if (frame.kind == FrameKind::Thread) thread = &times.by_name[group.stacks.threads[raw(frame.at.offset)]];
      const bool counts = takes_all || (frame.kind == FrameKind::Code && is_chosen_module[index_of(frame.at.module)]);
      if (!counts || thread == nullptr) continue;
      const double below = catalogue.amount_of(group.source, passing.add(each) - frame.weight);
      thread->samples = saturating_add(thread->samples, frame.count);
      thread->own += catalogue.amount_of(group.source, frame.weight);
      thread->below += below;
      times.below += below;
    }
  }
  return times;
}

/// Adds a row with no name for the time that is in none of the groups.
BreakdownRows rows_of_groups(const Catalogue& catalogue, const GroupTimes& times, Inclusion inclusion) {
  constexpr double kRoundingError = 1e-6;
  BreakdownRows rows;
  const auto add = [&](std::optional<std::string> name, const GroupTime& time) {
    const double total = catalogue.total_amount();
    BreakdownRow& row = rows.emplace_back(BreakdownRow{
        .name = std::move(name), .samples = time.samples, .share = std::clamp(share_of(time.own, total), 0.0, 1.0)});
    if (times.has_stacks && inclusion != Inclusion::None) {
      row.inclusive_share = inclusive_share_of(time.own + time.below, total, row.share);
    }
  };
  GroupTime rest{.below = times.below};
  for (const StoredBuild& build : catalogue.sampled_builds()) {
    rest.samples += build.summary.samples;
    rest.own += catalogue.amount_of(build);
  }
  for (const auto& [name, time] : times.by_name) {
    if (name.empty()) continue;
    add(name, time);
    rest = {rest.samples - std::min(rest.samples, time.samples), rest.own - time.own, rest.below - time.below};
  }
  if (std::max(rest.own, rest.below) > kRoundingError * catalogue.total_amount()) add(std::nullopt, rest);
  return rows;
}

Result<BreakdownRows> rows_by_thread(const Catalogue& catalogue, Inclusion inclusion) {
  ASSIGN_OR_RETURN(const GroupTimes times, times_by_thread(catalogue, catalogue.query().selection));
  if (times.by_name.empty()) {
    RETURN_IF_ERROR(catalogue.require_samples());
    return fail("the selected samples were stored without their threads, by an older cfgprof; record again");
  }
  if (!times.has_stacks && catalogue.query().binary) {
    return fail(
        "without call stacks, a thread's time cannot be split by binary; leave out --binary, or record with stacks");
  }
  if (!times.has_stacks && inclusion == Inclusion::Ordered) return no_stacks_to_include();
  return rows_of_groups(catalogue, times, inclusion);
}

/// The key as it is stored. Letter case matters only if two keys differ in nothing else.
Result<std::string> label_key_for(const std::string& typed, std::span<const LabelExposure> exposures) {
  std::set<std::string> keys;
  for (const LabelExposure& each : exposures) keys.insert(each.key);
  if (keys.contains(typed)) return typed;
  if (const auto key = std::ranges::find(keys, lower_case(typed), lower_case); key != keys.end()) return *key;
  return fail(
      "--by takes function, inlined, line, binary, thread or a label, and no selected sample has the label '{}'; {}",
      printable(typed),
      keys.empty() ? "they have no labels" : printable(fmt::format("they have {}", fmt::join(keys, ", "))));
}

/// Adds the time below the chosen binaries. Stacks are not stored by binary, so each value takes a query of its own.
Result<> add_time_of_callees(const Catalogue& catalogue, const std::string& key, GroupTimes& times) {
  Selection selection = catalogue.query().selection;
  ASSIGN_OR_RETURN(times.below, times_by_thread(catalogue, selection).map(&GroupTimes::below));
  for (auto& [value, time] : times.by_name) {
    selection.labels[key] = value;
    ASSIGN_OR_RETURN(time.below, times_by_thread(catalogue, selection).map(&GroupTimes::below));
  }
  return {};
}

Result<BreakdownRows> rows_by_label(const Catalogue& catalogue, std::string& key, Inclusion inclusion) {
  const Selection& selection = catalogue.query().selection;
  ASSIGN_OR_RETURN(std::vector<LabelExposure> exposures,
                   catalogue.database()->label_exposures(selection, std::nullopt));
  if (exposures.empty()) RETURN_IF_ERROR(catalogue.require_samples());
  ASSIGN_OR_RETURN(key, label_key_for(key, exposures));
  GroupTimes times;
  for (const LabelExposure& each : exposures) {
    times.has_stacks = times.has_stacks || each.source.has_stacks;
    if (each.key == key) times.by_name[each.value] = {};  // under it, a chosen binary may be only a caller
  }
  if (!times.has_stacks && inclusion == Inclusion::Ordered) return no_stacks_to_include();
  if (catalogue.query().binary) {
    ASSIGN_OR_RETURN(exposures, catalogue.database()->label_exposures(selection, catalogue.chosen_builds()));
    if (times.has_stacks && inclusion != Inclusion::None) RETURN_IF_ERROR(add_time_of_callees(catalogue, key, times));
  }
  for (const LabelExposure& each : exposures) {
    if (each.key != key) continue;
    GroupTime& time = times.by_name[each.value];
    time.samples += each.samples;
    time.own += catalogue.amount_of(each.source, each.weight);
  }
  return rows_of_groups(catalogue, times, inclusion);
}

Grouping grouping_named(const std::string& word) {
  if (word == "inlined") return Grouping::Inlined;
  if (word == "line") return Grouping::Line;
  if (word == "binary") return Grouping::Binary;
  return word == "thread" ? Grouping::Thread : Grouping::Label;
}

Result<BreakdownRows> rows_of_breakdown(const Catalogue& catalogue, Breakdown& breakdown, Inclusion inclusion,
                                        const Progress& progress) {
  if (breakdown.grouping == Grouping::Binary) return rows_by_binary(catalogue, inclusion);
  if (breakdown.grouping == Grouping::Thread) return rows_by_thread(catalogue, inclusion);
  if (breakdown.grouping == Grouping::Label) return rows_by_label(catalogue, breakdown.label, inclusion);
  return rows_by_source(catalogue, breakdown.grouping, inclusion, progress);
}

}  // namespace

Result<Breakdown> break_down(const Catalogue& catalogue, const std::string& by, Inclusion inclusion, std::size_t limit,
                             const Progress& progress) {
  const std::span<const StoredBuild> builds = catalogue.sampled_builds();
  Breakdown breakdown{.grouping = grouping_named(lower_case(by)),
                      .sources = sources_of(builds),
                      .window = window_of(builds),
                      .measure = catalogue.measure(),
                      .names = catalogue.names(),
                      .totals = {catalogue.total_amount(), catalogue.total_samples(), catalogue.commands()}};
  for (const StoredBuild& build : builds) breakdown.samples += build.summary.samples;
  if (breakdown.grouping == Grouping::Label) breakdown.label = by;
  ASSIGN_OR_RETURN(BreakdownRows rows, rows_of_breakdown(catalogue, breakdown, inclusion, progress));

  const auto rank = [&](const BreakdownRow& row) {
    return std::pair(inclusion == Inclusion::Ordered ? row.inclusive_share.value_or(0) : row.share, row.share);
  };
  std::erase_if(rows, [&](const BreakdownRow& row) { return row.samples == 0 && rank(row).first == 0; });
  if (rows.empty()) RETURN_IF_ERROR(catalogue.require_samples());
  std::ranges::stable_sort(rows, std::greater(), rank);
  if (limit > 0 && rows.size() > limit) rows.resize(limit);
  breakdown.rows = std::move(rows);
  return breakdown;
}

}  // namespace cfgprof
