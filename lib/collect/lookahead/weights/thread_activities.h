#pragma once

#include <sys/types.h>

#include <optional>
#include <unordered_map>
#include <utility>

#include "collect/lookahead/weights/trace_weigher.h"

namespace cfgprof {

/// Turns the kernel's running counts for each thread into what happened between its ticks.
class ThreadActivities {
 public:
  std::optional<ThreadActivity> since_last_tick(pid_t thread, const TraceHeader& header) {
    if (last_.size() >= kMaxThreads) last_.clear();
    const Counts now{header.switches, header.io_calls};
    const auto [entry, is_new] = last_.try_emplace(thread, now);
    const Counts before = std::exchange(entry->second, now);
    // A count that fell has wrapped around, or belongs to a new thread with the same id.
    if (is_new || now.switches < before.switches || now.io_calls < before.io_calls) return std::nullopt;
    return ThreadActivity{.switches = static_cast<double>(now.switches - before.switches),
                          .io_calls = static_cast<double>(now.io_calls - before.io_calls)};
  }

 private:
  static constexpr std::size_t kMaxThreads = 8192;
  struct Counts {
    __u32 switches;
    __u32 io_calls;
  };

  std::unordered_map<pid_t, Counts> last_;
};

}  // namespace cfgprof
