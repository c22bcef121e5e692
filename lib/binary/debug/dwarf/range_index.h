#pragma once

#include <algorithm>
#include <vector>

#include "model/code/address.h"

namespace cfgprof {

/// Finds values by an address in their ranges, which may overlap. Call `finish` between `add` and `holding`.
template <typename Value>
class RangeIndex {
 public:
  struct Entry {
    ElfRange range;
    Value value;
    ElfAddress reach{};  // the highest end of this entry and of those before it
  };

  void add(ElfRange range, Value value) { entries_.push_back({range, std::move(value)}); }

  void finish() {
    std::ranges::reverse(entries_);  // `holding` walks backwards
    std::ranges::stable_sort(entries_, {}, start_of);
    ElfAddress reach{};
    for (Entry& entry : entries_) entry.reach = reach = std::max(reach, entry.range.end);
  }

  /// The nearest start comes first, and equal starts are in the order of `add`. The search is cut short where very
  /// many ranges overlap.
  [[nodiscard]] std::vector<const Entry*> holding(ElfAddress address) const {
    constexpr std::size_t kMaxSteps = 1024;
    constexpr std::size_t kMaxFound = 32;
    std::vector<const Entry*> found;
    auto at = std::ranges::upper_bound(entries_, address, {}, start_of);
    for (std::size_t step = 0; step < kMaxSteps && found.size() < kMaxFound && at != entries_.begin(); ++step) {
      if ((--at)->reach <= address) break;
      if (at->range.contains(address)) found.push_back(&*at);
    }
    return found;
  }

 private:
  static ElfAddress start_of(const Entry& entry) { return entry.range.start; }

  std::vector<Entry> entries_;
};

}  // namespace cfgprof
