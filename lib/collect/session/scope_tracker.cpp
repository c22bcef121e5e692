#include "collect/session/scope_tracker.h"

#include <utility>

#include "collect/perf/attr.h"

namespace cfgprof {

ScopeTracker::ScopeTracker(const Host& host, Scope scope, const CpuRings& rings)
    : kernel_(host.kernel),
      system_(host.system),
      rings_(rings),
      scope_(std::move(scope)),
      processes_({.read = [this](pid_t pid) { return system_.read_process(pid); },
                  .ended = [this](pid_t pid) { scope_.unfollow(pid); },
                  .read_thread_name = [this](pid_t tid) { return system_.name_of_thread(tid); }}) {}

Result<std::vector<pid_t>> ScopeTracker::attach() {
  perf_event_attr attr = tracking_attr();
  attr.ksymbol = rings_.samples_kernel() ? 1 : 0;
  ASSIGN_OR_RETURN(events_, EventSet::open(rings_, scope_, {.attr = [&attr](int /*cpu*/) { return attr; }}));
  // /proc is read only now that the kernel reports changes, so that no change falls between the two.
  std::vector<pid_t> running = scope_.members();
  for (const pid_t pid : running) processes_.get(pid);
  return running;
}

void ScopeTracker::on_record(const Record& record) {
  processes_.apply(record);
  if (const auto* fork = std::get_if<ForkRecord>(&record); fork != nullptr && scope_.follows(fork->parent_pid)) {
    scope_.follow(fork->pid);
    recent_parents_.insert(fork->parent_tid);
  }
  if (const auto* exit = std::get_if<ExitRecord>(&record); exit != nullptr && scope_.samples_by_thread()) {
    threads_have_ended_ = true;
    recent_parents_.erase(exit->tid);
    protected_parents_.erase(exit->tid);
  }
}

void ScopeTracker::step(Nanoseconds now) {
  constexpr Nanoseconds kCheckInterval = std::chrono::seconds(2);
  protect_parents();
  if (now < next_check_) return;
  outdated_ = rings_.cpus_have_changed() || scope_.is_outdated();
  next_check_ = now + kCheckInterval;
}

/// Keeps a parent's countdown to its next tick from being lost with the threads that it starts.
///
/// When a CPU switches from a thread to one that inherited all its events, the kernel saves work by swapping their perf
/// contexts. A parent that starts a short-lived child in every period would then never be sampled. An idle event that
/// is not inherited prevents the swap. That makes those switches slower, so a parent gets one only once threads end
/// too.
void ScopeTracker::protect_parents() {
  constexpr std::size_t kMaxParents = 256;  // each takes a descriptor
  const std::set<pid_t> parents = std::exchange(recent_parents_, {});
  if (!std::exchange(threads_have_ended_, false)) return;
  for (const pid_t parent : parents) {
    // The kernel gives 0 for a thread outside our PID namespace.
    if (parent <= 0 || protected_parents_.contains(parent) || protected_parents_.size() >= kMaxParents) continue;
    // The kernel refuses if the thread has ended meanwhile, or has become another user's.
    if (auto event = kernel_.open(idle_attr(), {EventTarget::Kind::Thread, parent}, -1)) {
      protected_parents_[parent] = std::move(*event);
    }
  }
}

void ScopeTracker::forget_ended_processes() {
  processes_.sweep([this](pid_t pid) { return system_.exists(pid); });
}

Nanoseconds ScopeTracker::cpu_time() const {
  // A clock event on a whole CPU also runs while that CPU is idle.
  return scope_.is_whole_machine() ? system_.machine_times().total() : Nanoseconds(events_.read().value);
}

}  // namespace cfgprof
