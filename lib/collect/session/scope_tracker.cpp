#include "collect/session/scope_tracker.h"

#include "collect/perf/attr.h"

namespace cfgprof {

ScopeTracker::ScopeTracker(const Host& host, Scope scope, const CpuRings& rings)
    : system_(host.system),
      rings_(rings),
      scope_(std::move(scope)),
      processes_({.read = [this](pid_t pid) { return system_.read_process(pid); },
                  .ended = [this](pid_t pid) { scope_.unfollow(pid); }}),
      countdown_keeper_(host.kernel) {}

Result<std::vector<pid_t>> ScopeTracker::attach() {
  ASSIGN_OR_RETURN(events_, EventSet::open(rings_, scope_, {.attr = [](int /*cpu*/) { return tracking_attr(); }}));
  // /proc is read only now that the kernel reports changes, so that no change falls between the two.
  std::vector<pid_t> running = scope_.members();
  for (const pid_t pid : running) processes_.get(pid);
  return running;
}

void ScopeTracker::on_record(const Record& record) {
  processes_.apply(record);
  if (const auto* fork = std::get_if<ForkRecord>(&record); fork != nullptr && scope_.follows(fork->parent_pid)) {
    scope_.follow(fork->pid);
    countdown_keeper_.on_fork(*fork);
  }
  if (const auto* exit = std::get_if<ExitRecord>(&record); exit != nullptr && scope_.samples_by_thread()) {
    countdown_keeper_.on_exit(*exit);
  }
}

void ScopeTracker::step(Nanoseconds now) {
  constexpr Nanoseconds kCheckInterval = std::chrono::seconds(2);
  countdown_keeper_.protect_parents();
  if (now < next_check_) return;
  outdated_ = rings_.cpus_have_changed() || scope_.is_outdated();
  next_check_ = now + kCheckInterval;
}

void ScopeTracker::forget_ended_processes() {
  processes_.sweep([this](pid_t pid) { return system_.exists(pid); });
}

Nanoseconds ScopeTracker::cpu_time() const {
  // A clock event on a whole CPU also runs while that CPU is idle.
  return scope_.is_whole_machine() ? system_.busy_time().value_or(Nanoseconds{}) : Nanoseconds(events_.read().value);
}

}  // namespace cfgprof
