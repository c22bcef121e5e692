#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "collect/process/scope.h"
#include "collect/sources/cpu_rings.h"

namespace cfgprof {

struct EventPlan {
  /// Gives the event for a CPU, since the cores of a hybrid CPU need different ones.
  std::function<perf_event_attr(int cpu)> attr;
  /// If set, called on each event before it starts: the place to attach a BPF program.
  std::function<Result<>(PerfEvent&)> prepare;
};

/// One running perf event for each target of a scope on each CPU.
class EventSet {
 public:
  static Result<EventSet> open(const CpuRings& rings, const Scope& scope, const EventPlan& plan);

  [[nodiscard]] const std::vector<std::unique_ptr<PerfEvent>>& events() const { return events_; }
  /// Summed over the events that can be read. `time_running` falls short of `time_enabled` only by multiplexing.
  [[nodiscard]] EventCounts read() const;
  void stop() const;

 private:
  std::vector<std::unique_ptr<PerfEvent>> events_;
  std::vector<std::size_t> sharers_;  // for each event, how many events count the same enabled time
};

}  // namespace cfgprof
