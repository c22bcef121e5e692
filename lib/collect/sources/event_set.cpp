#include "collect/sources/event_set.h"

namespace cfgprof {

Result<EventSet> EventSet::open(const CpuRings& rings, const Scope& scope, const EventPlan& plan) {
  EventSet set;
  RETURN_IF_ERROR(scope.for_each_target([&](EventTarget target) -> Result<> {
    for (const int cpu : rings.cpus()) {
      ASSIGN_OR_RETURN(std::unique_ptr<PerfEvent> event, rings.open_event(plan.attr(cpu), target, cpu));
      if (plan.prepare) RETURN_IF_ERROR(plan.prepare(*event));
      RETURN_IF_ERROR(event->set_enabled(true));
      set.events_.push_back(std::move(event));
      // A thread's event for one CPU counts as enabled wherever the thread runs.
      set.sharers_.push_back(target.kind == EventTarget::Kind::Thread ? rings.cpus().size() : 1);
    }
    return {};
  }));
  return set;
}

EventCounts EventSet::read() const {
  EventCounts sum;
  for (std::size_t index = 0; index < events_.size(); ++index) {
    EventCounts counts = events_[index]->read().value_or(EventCounts{});
    counts.time_enabled /= sharers_[index];
    sum += counts;
  }
  return sum;
}

void EventSet::stop() const {
  // An event that cannot be stopped has lost its target, and closing it ends it in any case.
  for (const auto& event : events_) static_cast<void>(event->set_enabled(false));
}

}  // namespace cfgprof
