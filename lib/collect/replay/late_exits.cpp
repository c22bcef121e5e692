#include "collect/replay/late_exits.h"

namespace cfgprof {

void LateExits::apply(const Record& record) {
  if (const auto* exit = std::get_if<ExitRecord>(&record)) {
    if (position_by_thread_.try_emplace(exit->tid, exits_).second) held_.emplace(exits_++, *exit);
    if (held_.size() > kMaxHeld) release(held_.begin()->second.tid);
    return;
  }
  // The thread id is in use again: by a new thread, or by the one that takes the main thread's place in an exec.
  if (const auto* fork = std::get_if<ForkRecord>(&record)) release(fork->tid);
  if (const auto* comm = std::get_if<CommRecord>(&record)) release(comm->tid);
  processes_.apply(record);
}

void LateExits::release(pid_t tid) {
  if (const auto place = position_by_thread_.extract(tid)) processes_.apply(held_.extract(place.mapped()).mapped());
}

}  // namespace cfgprof
