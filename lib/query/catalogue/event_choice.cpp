#include "query/catalogue/event_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <tuple>
#include <vector>

#include "base/text.h"
#include "model/evidence/event_cost.h"
#include "query/catalogue/binary_choice.h"
#include "query/catalogue/event_name.h"

namespace cfgprof {
namespace {

using Events = std::set<StoredEvent>;

Events events_in(std::span<const StoredBuild> builds) {
  Events events;
  for (const StoredBuild& build : builds) {
    for (const Exposure& exposure : build.exposures) events.insert(event_of(exposure.source));
  }
  return events;
}

std::string base_name(const StoredEvent& event) {
  return event.name.empty() ? std::string(name_of(event.unit)) : EventName::parse(event.name).base;
}

/// The stored events that match a typed name. Typed modifiers narrow the choice only if some event has exactly those,
/// since perf adds `u` or `ppp` to the names that it is given.
Events events_matching(const std::string& typed, const Events& stored) {
  const EventName wanted = EventName::parse(typed);
  Events same_base;
  Events exact;
  for (const StoredEvent& event : stored) {
    const EventName name = EventName::parse(event.name);
    if (base_name(event) != wanted.base || (!wanted.pmu.empty() && !name.pmu.empty() && wanted.pmu != name.pmu))
      continue;
    same_base.insert(event);
    if (!wanted.modifiers.empty() && name.modifiers == wanted.modifiers) exact.insert(event);
  }
  return exact.empty() ? same_base : exact;
}

bool is_clock_or_cycles(const StoredEvent& event) {
  return event.unit == PeriodUnit::Time || event.unit == PeriodUnit::Cycles;
}

/// One event of one recording, with the CPU modes in which it has samples.
struct EventInRun {
  StoredEvent event;
  EventName name;
  bool has_branches = false;
  bool in_user_mode = false;
  bool in_kernel = false;
  std::uint64_t samples = 0;

  /// Whether both events measure the same work. `cycles:u` and `cycles:k` do not, nor do the cycles of two core types.
  [[nodiscard]] bool overlaps(const EventInRun& other) const {
    return (name.pmu.empty() || other.name.pmu.empty() || name.pmu == other.name.pmu) &&
           ((in_user_mode && other.in_user_mode) || (in_kernel && other.in_kernel));
  }

  /// Lower is better. Branch records come first, since graphs are made from them. The units are ordered by how well
  /// they stand for time.
  [[nodiscard]] auto rank() const { return std::tuple(!has_branches, !in_user_mode, !in_kernel, event.unit, ~samples); }
};

/// Finds the events of a run that would count the same work twice, since perf samples all its events at once. An event
/// is redundant if any better one overlaps it, even one that is redundant itself, as in the SQL view `binary_time`.
Events redundant_events_in(const StoredRun& run, const Events& taken, const std::set<std::string>& kernels) {
  std::map<StoredEvent, EventInRun> by_event;
  for (const StoredRun::Part& part : run.parts) {
    const StoredEvent event = event_of(part.source);
    if (!taken.contains(event)) continue;
    EventInRun& seen = by_event.try_emplace(event, EventInRun{event, EventName::parse(event.name)}).first->second;
    seen.has_branches = seen.has_branches || part.source.kind == SourceKind::Hardware;
    // Go by what the event asked for: a late interrupt can land in the other mode.
    if (kernels.contains(part.identity)) {
      seen.in_kernel = seen.in_kernel || part.source.covers_kernel;
    } else {
      seen.in_user_mode = !seen.name.is_kernel_only();
    }
    seen.samples += part.samples;
  }
  std::vector<EventInRun> ranked;
  ranked.reserve(by_event.size());
  for (const auto& [event, seen] : by_event) ranked.push_back(seen);
  std::ranges::stable_sort(ranked, {}, &EventInRun::rank);

  Events redundant;
  for (auto each = ranked.begin(); each != ranked.end(); ++each) {
    if (std::any_of(ranked.begin(), each, [&](const EventInRun& better) { return each->overlaps(better); })) {
      redundant.insert(each->event);
    }
  }
  return redundant;
}

std::string event_list(const std::set<std::string>& names) {
  constexpr std::size_t kMaxColumns = 400;
  return shortened(printable(fmt::format("{}", fmt::join(names, ", "))), kMaxColumns);
}

/// The events that were also sampled as `NAME:k`. For these, `NAME:u` does not mean that kernel time is missing.
std::set<std::string> sampled_apart_in_kernel(std::span<const StoredBuild> builds) {
  std::set<std::string> bases;
  for (const StoredEvent& event : events_in(builds)) {
    if (const EventName name = EventName::parse(event.name); name.is_kernel_only()) bases.insert(name.base);
  }
  return bases;
}

Failure unknown_event(const std::string& typed, const Events& stored) {
  std::set<std::string> names;
  for (const StoredEvent& event : stored) names.insert(base_name(event));
  return Failure(Error{
      fmt::format("the selection has no samples of the event '{}'; it has {}", printable(typed), event_list(names)),
      ENOENT});
}

}  // namespace

Result<EventChoice> choose_events(const std::optional<std::string>& typed, std::span<const StoredBuild> stored,
                                  std::span<const StoredBuild> wanted, std::span<const StoredRun> runs,
                                  Omissions& omitted) {
  const Events all = events_in(stored);
  if (all.empty()) return EventChoice{};
  const auto is_time = [](const StoredEvent& event) { return stands_for_time(event.unit); };
  Events relevant = events_in(wanted);
  if (relevant.empty()) relevant = all;

  EventChoice choice;
  Events taken;
  if (typed || std::ranges::none_of(relevant, is_time)) {
    taken = events_matching(typed.value_or(base_name(*relevant.begin())), all);
    if (taken.empty() && typed) return unknown_event(*typed, all);
    if (taken.empty()) taken = {*relevant.begin()};
    if (!std::ranges::all_of(taken, is_clock_or_cycles)) choice.event = base_name(*taken.begin());
  } else {
    std::ranges::copy_if(all, std::inserter(taken, taken.end()), is_time);
  }
  for (const StoredEvent& event : all) {
    if (taken.contains(event)) continue;
    omitted.events.insert(event);
    choice.others.insert(base_name(event));
  }

  const std::set<std::string> kernels = kernels_among(stored);
  // Only imports can have redundant events: cfgprof's collector samples one event at a time.
  for (const StoredRun& run : runs) {
    if (!run.is_import) continue;
    for (const StoredEvent& event : redundant_events_in(run, taken, kernels)) {
      omitted.events_of_runs.emplace(run.name, event.name);
      const auto has_same_base = [&](const StoredEvent& other) { return base_name(other) == base_name(event); };
      choice.others.insert(std::ranges::count_if(taken, has_same_base) > 1 ? event.name : base_name(event));
    }
  }
  choice.others.erase(choice.event);
  return choice;
}

std::string other_events_note(const std::set<std::string>& others) {
  return fmt::format("samples of {} are left out; --event NAME shows {}", event_list(others),
                     others.size() == 1 ? "them" : "one of these");
}

double amount_of(const Measure& measure, const Source& source, double weight) {
  return measure.is_time() ? weight * nanoseconds_per(source.unit) : weight;
}

Measure measure_of(std::string event, std::span<const StoredBuild> builds) {
  Measure measure{.event = std::move(event)};
  double with_kernel = 0;
  double user_only = 0;
  double kernel = 0;
  std::set<std::string> counters;
  const std::set<std::string> with_kernel_event = sampled_apart_in_kernel(builds);
  for (const StoredBuild& build : builds) {
    for (const auto& [source, weight] : build.exposures) {
      const double amount = amount_of(measure, source, weight);
      const EventName name = EventName::parse(source.event);
      (source.covers_kernel || (name.is_user_only() && with_kernel_event.contains(name.base)) ? with_kernel
                                                                                              : user_only) += amount;
      if (build.summary.module.kind == ModuleKind::Kernel) kernel += amount;
      if (!is_clock_or_cycles(event_of(source))) counters.insert(base_name(event_of(source)));
    }
  }
  if (const double total = with_kernel + user_only; total > 0) {
    measure.user_only_share = user_only / total;
    measure.kernel_share = kernel / total;
  }
  if (measure.is_time()) measure.estimated_from = fmt::format("{}", fmt::join(counters, " and "));
  return measure;
}

}  // namespace cfgprof
