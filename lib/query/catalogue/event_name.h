#pragma once

#include <string>
#include <string_view>

namespace cfgprof {

/// The parts of a name as perf spells it, such as `cycles:ppu`, `cpu_atom/cycles/P` or `page-faults/period=1/u`. All
/// are in lower case.
struct EventName {
  std::string pmu;        // empty unless it names one
  std::string base;       // what is counted, under its usual name
  std::string modifiers;  // sorted

  [[nodiscard]] bool is_user_only() const { return has('u') && !has('k'); }
  [[nodiscard]] bool is_kernel_only() const { return has('k') && !has('u'); }
  [[nodiscard]] bool has(char modifier) const { return modifiers.find(modifier) != std::string::npos; }

  static EventName parse(std::string_view name);
};

}  // namespace cfgprof
