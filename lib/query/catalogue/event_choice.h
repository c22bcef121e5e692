#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>

#include "model/evidence/measure.h"
#include "storage/evidence_reader.h"

namespace cfgprof {

/// Which stored events a query uses, so that different events are never added up and no time is counted twice.
struct EventChoice {
  std::string event;             // empty for CPU time
  std::set<std::string> others;  // the omitted events, as `--event` spells them
};

/// Adds to `omitted` every event but the `typed` one. With none typed it keeps the events that stand for time, unless
/// the `wanted` builds have no such event. Fails with ENOENT and a list if `stored` has samples, but none of that
/// event.
Result<EventChoice> choose_events(const std::optional<std::string>& typed, std::span<const StoredBuild> stored,
                                  std::span<const StoredBuild> wanted, std::span<const StoredRun> runs,
                                  Omissions& omitted);

/// The message that names the omitted events and the option that shows them.
std::string other_events_note(const std::set<std::string>& others);

/// Converts a source's weight to nanoseconds, or to occurrences if the measure is another event than time.
double amount_of(const Measure& measure, const Source& source, double weight);

/// Describes what the builds' samples measure, and how much of that is user or kernel time.
Measure measure_of(std::string event, std::span<const StoredBuild> builds);

}  // namespace cfgprof
