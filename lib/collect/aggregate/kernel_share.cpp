#include "collect/aggregate/kernel_share.h"

#include <utility>
#include <vector>

namespace cfgprof {

void KernelShare::settle(CollectedBatch& collected, const CpuTimes& so_far) {
  std::vector<Tally*> in_kernel;
  double kernel_weight = 0;
  for (EvidenceGroup& group : collected.batch.evidence.groups) {
    if (group.source.unit == PeriodUnit::Time || group.source.unit == PeriodUnit::OtherEvents) continue;
    for (TickRow& tick : group.ticks) {
      if (tick.role != TickRole::Sample) continue;
      const bool is_kernel = collected.files[index_of(tick.at.module)]->kind == ModuleKind::Kernel;
      (is_kernel ? kernel_weight : user_weight_) += tick.tally.weight;
      if (is_kernel) in_kernel.push_back(&tick.tally);
    }
  }
  if (kernel_weight == 0) return;
  const CpuTimes before = std::exchange(settled_, so_far);
  const auto user_time = static_cast<double>((so_far.user - before.user).count());
  const auto kernel_time = static_cast<double>((so_far.kernel - before.kernel).count());
  const double user_weight = std::exchange(user_weight_, 0);
  if (user_time <= 0 || kernel_time <= 0 || user_weight == 0) return;  // too little to measure a ratio by
  for (Tally* tally : in_kernel) tally->weight *= user_weight * (kernel_time / user_time) / kernel_weight;
}

}  // namespace cfgprof
