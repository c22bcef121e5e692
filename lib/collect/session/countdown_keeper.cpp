#include "collect/session/countdown_keeper.h"

#include <utility>

#include "collect/perf/attr.h"

namespace cfgprof {

void CountdownKeeper::on_exit(const ExitRecord& exit) {
  threads_have_ended_ = true;
  recent_parents_.erase(exit.tid);
  idle_events_.erase(exit.tid);
}

void CountdownKeeper::protect_parents() {
  const std::set<pid_t> parents = std::exchange(recent_parents_, {});
  if (!std::exchange(threads_have_ended_, false)) return;
  for (const pid_t parent : parents) {
    // The kernel gives 0 for a thread outside our PID namespace.
    if (parent <= 0 || idle_events_.contains(parent) || idle_events_.size() >= kMaxParents) continue;
    // The kernel refuses if the thread has ended meanwhile, or has become another user's.
    if (auto event = kernel_->open(idle_attr(), {EventTarget::Kind::Thread, parent}, -1)) {
      idle_events_[parent] = std::move(*event);
    }
  }
}

}  // namespace cfgprof
