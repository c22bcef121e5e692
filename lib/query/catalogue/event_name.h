#pragma once

#include <string>
#include <string_view>

namespace cfgprof {

/// The parts, in lower case, of a perf event name such as `cycles:ppu`, `cpu_atom/cycles/P` or
/// `page-faults/period=1/u`.
struct EventName {
  std::string pmu;        // empty unless the name has a PMU
  std::string base;       // what is counted, with aliases resolved
  std::string modifiers;  // sorted

  [[nodiscard]] bool is_user_only() const { return has('u') && !has('k'); }
  [[nodiscard]] bool is_kernel_only() const { return has('k') && !has('u'); }
  [[nodiscard]] bool has(char modifier) const { return modifiers.find(modifier) != std::string::npos; }

  static EventName parse(std::string_view name);
};

}  // namespace cfgprof
