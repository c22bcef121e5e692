#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "collect/lookahead/trace.h"

namespace cfgprof {

/// Follows the speed of each core, which changes with its clock and with the load on its SMT sibling.
class CoreSpeeds {
 public:
  /// Returns the nanoseconds of a simple instruction on the trace's core: the median of its last few timings.
  double add(const TraceHeader& header) {
    std::vector<std::uint32_t>& recent = timings_[header.cpu];
    if (recent.size() == kTimingsKept) recent.erase(recent.begin());
    recent.push_back(std::max(header.timed_nanoseconds, 1U));
    std::vector<std::uint32_t> sorted = recent;
    std::ranges::sort(sorted);
    return sorted[(sorted.size() - 1) / 2] / static_cast<double>(kTimedInstructions);
  }

 private:
  static constexpr std::size_t kTimingsKept = 7;

  std::map<std::uint32_t, std::vector<std::uint32_t>> timings_;  // by CPU, oldest first
};

}  // namespace cfgprof
