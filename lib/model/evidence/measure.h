#pragma once

#include <string>
#include <string_view>

#include "model/evidence/source.h"

namespace cfgprof {

/// Clocks do. So do cycles, instructions and branches, at a typical speed. Only these add up with one another.
constexpr bool stands_for_time(PeriodUnit unit) { return unit != PeriodUnit::OtherEvents; }

/// What a selection's shares are of.
struct Measure {
  std::string event;           // empty for CPU time
  std::string estimated_from;  // the counts of instructions or branches that some of the time was converted from
  double user_only_share = 0;  // from sources that did not cover the kernel
  double kernel_share = 0;

  [[nodiscard]] bool is_time() const { return event.empty(); }

  /// Scripts hold these names, so none may change.
  [[nodiscard]] std::string_view name() const {
    if (!is_time()) return "events";
    if (user_only_share >= 1) return "user-time";
    return user_only_share > 0 ? "partly-user-time" : "cpu-time";
  }

  /// A printable sentence, without its full stop. Empty if the shares are of all CPU time, as clocks measured it.
  [[nodiscard]] std::string caption() const;
};

}  // namespace cfgprof
