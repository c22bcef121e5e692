#pragma once

#include <map>
#include <memory>
#include <set>

#include "collect/perf/kernel.h"
#include "collect/perf/record.h"

namespace cfgprof {

/// Keeps a parent's countdown to its next tick from being lost with the threads that it starts.
///
/// When a CPU switches from a thread to one that inherited all its events, the kernel saves work by swapping their perf
/// contexts. A parent that starts a short-lived child in every period would then never be sampled. An idle event that
/// is not inherited prevents the swap. That makes those switches slower, so a parent gets one only once threads end
/// too.
class CountdownKeeper {
 public:
  /// Each protected parent takes a descriptor.
  static constexpr std::size_t kMaxParents = 256;

  explicit CountdownKeeper(PerfKernel& kernel) : kernel_(&kernel) {}

  void on_fork(const ForkRecord& fork) { recent_parents_.insert(fork.parent_tid); }
  void on_exit(const ExitRecord& exit);
  /// Opens an idle event on each thread that has forked since the last call, if any thread has also ended.
  void protect_parents();

 private:
  PerfKernel* kernel_;
  std::set<pid_t> recent_parents_;
  bool threads_have_ended_ = false;
  std::map<pid_t, std::unique_ptr<PerfEvent>> idle_events_;  // by thread
};

}  // namespace cfgprof
