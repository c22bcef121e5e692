#include "query/catalogue/event_choice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <tuple>
#include <vector>

#include "base/text.h"
#include "model/evidence/event_cost.h"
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

/// Modifiers narrow the choice where an event has just those, since perf adds `u` or `ppp` to what was typed.
Events events_called(const std::string& typed, const Events& held) {
  const EventName wanted = EventName::parse(typed);
  Events alike;
  Events exact;
  for (const StoredEvent& event : held) {
    const EventName name = EventName::parse(event.name);
    if (base_name(event) != wanted.base || (!wanted.pmu.empty() && !name.pmu.empty() && wanted.pmu != name.pmu))
      continue;
    alike.insert(event);
    if (!wanted.modifiers.empty() && name.modifiers == wanted.modifiers) exact.insert(event);
  }
  return exact.empty() ? alike : exact;
}

bool is_clock_or_cycles(const StoredEvent& event) {
  return event.unit == PeriodUnit::Time || event.unit == PeriodUnit::Cycles;
}

/// One event of one recording, and where it had samples.
struct EventInRun {
  StoredEvent event;
  EventName name;
  bool has_branches = false;
  bool in_user_mode = false;
  bool in_kernel = false;
  std::uint64_t samples = 0;

  /// `cycles:u` and `cycles:k` do not, nor do the cycles of two kinds of core.
  [[nodiscard]] bool overlaps(const EventInRun& other) const {
    return (name.pmu.empty() || other.name.pmu.empty() || name.pmu == other.name.pmu) &&
           ((in_user_mode && other.in_user_mode) || (in_kernel && other.in_kernel));
  }

  /// The less, the better. Branch records come first, since graphs are made of them. Units are in order of how well
  /// they tell time.
  [[nodiscard]] auto rank() const { return std::tuple(!has_branches, !in_user_mode, !in_kernel, event.unit, ~samples); }
};

/// perf samples all its events at once, so each of them tells of the same work again. An event is a repeat if
/// any better one overlaps it, kept or not, as in the view `binary_time`.
Events repeats_in(const StoredRun& run, const Events& taken, const std::set<std::string>& kernels) {
  std::map<StoredEvent, EventInRun> by_event;
  for (const StoredRun::Part& part : run.parts) {
    const StoredEvent event = event_of(part.source);
    if (!taken.contains(event)) continue;
    EventInRun& seen = by_event.try_emplace(event, EventInRun{event, EventName::parse(event.name)}).first->second;
    seen.has_branches = seen.has_branches || part.source.kind == SourceKind::Hardware;
    // A late interrupt can land in a mode that was not asked for.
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

  Events repeats;
  for (auto each = ranked.begin(); each != ranked.end(); ++each) {
    if (std::any_of(ranked.begin(), each, [&](const EventInRun& better) { return each->overlaps(better); })) {
      repeats.insert(each->event);
    }
  }
  return repeats;
}

std::string event_list(const std::set<std::string>& names) {
  constexpr std::size_t kMaxColumns = 400;
  return shortened(printable(fmt::format("{}", fmt::join(names, ", "))), kMaxColumns);
}

/// The events of which `NAME:k` was sampled, and so makes `NAME:u` whole.
std::set<std::string> sampled_apart_in_kernel(std::span<const StoredBuild> builds) {
  std::set<std::string> bases;
  for (const StoredEvent& event : events_in(builds)) {
    if (const EventName name = EventName::parse(event.name); name.is_kernel_only()) bases.insert(name.base);
  }
  return bases;
}

std::set<std::string> kernels_among(std::span<const StoredBuild> builds) {
  std::set<std::string> identities;
  for (const StoredBuild& build : builds) {
    if (build.summary.module.kind == ModuleKind::Kernel) identities.insert(build.summary.module.identity);
  }
  return identities;
}

Failure unknown_event(const std::string& typed, const Events& held) {
  std::set<std::string> names;
  for (const StoredEvent& event : held) names.insert(base_name(event));
  return Failure(Error{
      fmt::format("the selection has no samples of the event '{}'; it has {}", printable(typed), event_list(names)),
      ENOENT});
}

}  // namespace

Result<EventChoice> choose_events(const std::optional<std::string>& typed, std::span<const StoredBuild> held,
                                  std::span<const StoredBuild> wanted, std::span<const StoredRun> runs,
                                  Omissions& omitted) {
  const Events all = events_in(held);
  if (all.empty()) return EventChoice{};
  const auto is_time = [](const StoredEvent& event) { return stands_for_time(event.unit); };
  Events relevant = events_in(wanted);
  if (relevant.empty()) relevant = all;

  EventChoice choice;
  Events taken;
  if (typed || std::ranges::none_of(relevant, is_time)) {
    taken = events_called(typed.value_or(base_name(*relevant.begin())), all);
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

  const std::set<std::string> kernels = kernels_among(held);
  // A collector samples one event at a time.
  for (const StoredRun& run : runs) {
    if (!run.is_import) continue;
    for (const StoredEvent& event : repeats_in(run, taken, kernels)) {
      omitted.events_of_runs.emplace(run.name, event.name);
      const auto is_namesake = [&](const StoredEvent& other) { return base_name(other) == base_name(event); };
      choice.others.insert(std::ranges::count_if(taken, is_namesake) > 1 ? event.name : base_name(event));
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
  const std::set<std::string> completed = sampled_apart_in_kernel(builds);
  for (const StoredBuild& build : builds) {
    for (const auto& [source, weight] : build.exposures) {
      const double amount = amount_of(measure, source, weight);
      const EventName name = EventName::parse(source.event);
      (source.covers_kernel || (name.is_user_only() && completed.contains(name.base)) ? with_kernel : user_only) +=
          amount;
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
