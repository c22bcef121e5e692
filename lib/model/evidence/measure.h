#pragma once

#include <string>
#include <string_view>

#include "model/evidence/source.h"

namespace cfgprof {

/// Whether weights in this unit can be converted to CPU time, and so added to one another. Cycles, instructions and
/// branches are converted at a typical speed: see event_cost.h.
constexpr bool stands_for_time(PeriodUnit unit) { return unit != PeriodUnit::OtherEvents; }

/// What the percentages in a report measure: CPU time, user time alone, or the occurrences of an event.
struct Measure {
  std::string event;           // empty for CPU time
  std::string estimated_from;  // the events (instructions, branches) that some of the time was converted from
  double user_only_share = 0;  // the part that comes from sources that did not cover the kernel
  double kernel_share = 0;

  [[nodiscard]] bool is_time() const { return event.empty(); }

  /// Users' scripts depend on these names, so none may change.
  [[nodiscard]] std::string_view name() const {
    if (!is_time()) return "events";
    if (user_only_share >= 1) return "user-time";
    return user_only_share > 0 ? "partly-user-time" : "cpu-time";
  }
};

}  // namespace cfgprof
