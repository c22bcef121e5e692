#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>

#include "collect/lookahead/weights/trace_weigher.h"

namespace cfgprof {

/// A weigher for each command name. What a weigher learns takes hundreds of ticks, which one of a server's workers, or
/// a short process, does not get alone.
class ProgramWeighers {
 public:
  TraceWeigher& of(const std::string& command) {
    if (weighers_.size() == kMaxPrograms && !weighers_.contains(command))
      weighers_.erase(std::ranges::min_element(weighers_, {}, [](const auto& each) { return each.second.last_use; }));
    Entry& entry = weighers_[command];
    entry.last_use = ++uses_;
    return entry.weigher;
  }

 private:
  static constexpr std::size_t kMaxPrograms = 128;
  struct Entry {
    TraceWeigher weigher;
    std::uint64_t last_use = 0;
  };

  std::map<std::string, Entry> weighers_;
  std::uint64_t uses_ = 0;
};

}  // namespace cfgprof
