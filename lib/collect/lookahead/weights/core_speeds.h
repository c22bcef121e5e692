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
    // A core that is new starts from another's figure, so that one odd timing does not decide.
    std::vector<std::uint32_t>& recent = timings_.try_emplace(header.cpu, last_ == 0 ? 0 : 2, last_).first->second;
    if (recent.size() == kTimingsKept) recent.erase(recent.begin());
    recent.push_back(std::max(header.timed_nanoseconds, kQuickestTiming));
    std::vector<std::uint32_t> sorted = recent;
    std::ranges::sort(sorted);
    last_ = sorted[sorted.size() / 2];
    return last_ / static_cast<double>(kTimedInstructions);
  }

 private:
  static constexpr std::size_t kTimingsKept = 7;
  static constexpr std::uint32_t kQuickestTiming = kTimedInstructions / 36;  // six instructions a cycle, at 6 GHz

  std::map<std::uint32_t, std::vector<std::uint32_t>> timings_;  // by CPU, oldest first
  std::uint32_t last_ = 0;
};

}  // namespace cfgprof
