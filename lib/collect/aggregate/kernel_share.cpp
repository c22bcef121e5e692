#include "collect/aggregate/kernel_share.h"

#include <utility>
#include <vector>

#include "model/evidence/event_cost.h"

namespace cfgprof {

void KernelShare::apply(CollectedBatch& collected, const CpuTimes& so_far) {
  PeriodUnit unit{};  // the same for all groups, since a batch ends when the source changes
  std::vector<Tally*> in_kernel;
  double kernel_weight = 0;
  for (EvidenceGroup& group : collected.batch.evidence.groups) {
    if (group.source.unit == PeriodUnit::Time || group.source.unit == PeriodUnit::OtherEvents) continue;
    unit = group.source.unit;
    for (TickRow& tick : group.ticks) {
      if (tick.role != TickRole::Sample) continue;
      const bool is_kernel = collected.files[index_of(tick.at.module)]->kind == ModuleKind::Kernel;
      (is_kernel ? kernel_weight : user_weight_) += tick.tally.weight;
      if (is_kernel) in_kernel.push_back(&tick.tally);
    }
  }
  if (kernel_weight == 0) return;
  const Nanoseconds kernel_time = so_far.kernel - std::exchange(applied_.kernel, so_far.kernel);
  if (kernel_time <= Nanoseconds::zero()) return;  // under one scheduler tick, or not counted, as under cgroup v1
  const double wanted = static_cast<double>(kernel_time.count()) * take_user_event_rate(so_far.user, unit);
  for (Tally* tally : in_kernel) tally->weight *= wanted / kernel_weight;
}

/// Events per nanosecond since the rate was last measured, or the typical rate if user mode has run too little.
double KernelShare::take_user_event_rate(Nanoseconds user_time_so_far, PeriodUnit unit) {
  if (user_weight_ == 0) return 1 / nanoseconds_per(unit);
  const Nanoseconds time = user_time_so_far - std::exchange(applied_.user, user_time_so_far);
  const double weight = std::exchange(user_weight_, 0);
  return time > Nanoseconds::zero() ? weight / static_cast<double>(time.count()) : 1 / nanoseconds_per(unit);
}

}  // namespace cfgprof
