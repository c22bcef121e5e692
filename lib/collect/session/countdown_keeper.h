#pragma once

#include <map>
#include <memory>
#include <set>

#include "collect/perf/kernel.h"
#include "collect/perf/record.h"

namespace cfgprof {

/// Keeps a thread's countdown from ending with the threads that it starts.
///
/// When a CPU goes from a thread to one that inherited all its events, the kernel saves work by having the two trade
/// them. A parent that starts a short-lived child in every period would then never be sampled. An idle event that is
/// not inherited stops the trade. That makes those switches dearer, so a parent gets one only once threads end too.
class CountdownKeeper {
 public:
  /// Each takes a descriptor.
  static constexpr std::size_t kMaxParents = 256;

  explicit CountdownKeeper(PerfKernel& kernel) : kernel_(&kernel) {}

  void on_fork(const ForkRecord& fork) { recent_parents_.insert(fork.parent_tid); }
  void on_exit(const ExitRecord& exit);
  /// Acts on what was noted since the last call.
  void protect_parents();

 private:
  PerfKernel* kernel_;
  std::set<pid_t> recent_parents_;
  bool threads_have_ended_ = false;
  std::map<pid_t, std::unique_ptr<PerfEvent>> idle_events_;  // by thread
};

}  // namespace cfgprof
