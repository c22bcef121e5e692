#pragma once

#include <map>
#include <set>
#include <vector>

#include "collect/session/host.h"
#include "collect/sources/event_set.h"

namespace cfgprof {

/// Attaches to a scope, and follows its processes through their mappings, execs, forks and exits. It has perf events of
/// its own for that, so it misses nothing when one sample source replaces another.
class ScopeTracker {
 public:
  ScopeTracker(const Host& host, Scope scope, const CpuRings& rings);
  ScopeTracker(const ScopeTracker&) = delete;
  ScopeTracker& operator=(const ScopeTracker&) = delete;

  /// Opens the events, and returns the processes that are already running.
  Result<std::vector<pid_t>> attach();
  void stop() const { events_.stop(); }

  void on_record(const Record& record);
  /// Call it after each round of records.
  void step(Nanoseconds now);
  /// Removes the processes whose exit record was lost.
  void forget_ended_processes();

  [[nodiscard]] Scope& scope() { return scope_; }
  [[nodiscard]] const Scope& scope() const { return scope_; }
  [[nodiscard]] ProcessTable& processes() { return processes_; }
  [[nodiscard]] std::size_t event_count() const { return events_.events().size(); }
  /// The scope's CPU time, as a running total.
  [[nodiscard]] Nanoseconds cpu_time() const;
  /// Whether the events miss a part of the scope, since a CPU or a cgroup has come or gone.
  [[nodiscard]] bool is_outdated() const { return outdated_; }

 private:
  void protect_parents();

  PerfKernel& kernel_;
  const SystemFiles& system_;
  const CpuRings& rings_;
  Scope scope_;
  ProcessTable processes_;
  EventSet events_;
  Nanoseconds next_check_{};
  bool outdated_ = false;
  std::set<pid_t> recent_parents_;                                 // the threads that have forked since the last step
  bool threads_have_ended_ = false;                                // likewise
  std::map<pid_t, std::unique_ptr<PerfEvent>> protected_parents_;  // each with its idle event
};

}  // namespace cfgprof
