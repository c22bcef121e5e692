#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>

#include "model/evidence/evidence_reader.h"
#include "model/evidence/measure.h"

namespace cfgprof {

/// Which of the stored events a reader takes, so that unlike ones are never added up and no time counts twice.
struct EventChoice {
  std::string event;             // empty for CPU time
  std::set<std::string> others;  // the names, as `--event` takes them, of those that are left out
};

/// Adds to `omitted` all but the event that was `typed`. With none typed it takes time, unless the `wanted` builds have
/// only other events. Fails with ENOENT, and a list, if `held` has samples but none of that event.
Result<EventChoice> choose_events(const std::optional<std::string>& typed, std::span<const StoredBuild> held,
                                  std::span<const StoredBuild> wanted, std::span<const StoredRun> runs,
                                  Omissions& omitted);

/// One printable line that names them, and says how to get one.
std::string other_events_note(const std::set<std::string>& others);

/// In nanoseconds, or in occurrences of the measure's event.
double amount_of(const Measure& measure, const Source& source, double weight);

Measure measure_of(std::string event, std::span<const StoredBuild> builds);

}  // namespace cfgprof
