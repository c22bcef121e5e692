#include "collect/aggregate/kernel_share.h"

#include <utility>
#include <vector>

#include "model/evidence/event_cost.h"

namespace cfgprof {

namespace {

/// Without stacks, a thread's weight does not say how much of it is the kernel's. So all are taken to have one share.
void scale_threads_to_ticks(EvidenceGroup& group) {
  double ticks = 0;
  double threads = 0;
  for (const TickRow& tick : group.ticks) ticks += tick.role == TickRole::Sample ? tick.tally.weight : 0;
  for (const StackFrame& thread : group.stacks.frames) threads += thread.weight;
  for (StackFrame& thread : group.stacks.frames) thread.weight *= threads > 0 ? ticks / threads : 1;
}

void add_weights_of_kernel_stacks(StackTree& tree, const std::vector<SharedFile>& files,
                                  std::vector<double*>& weights) {
  for (StackFrame& frame : tree.frames) {
    if (frame.kind == FrameKind::Code && files[index_of(frame.at.module)]->kind == ModuleKind::Kernel) {
      weights.push_back(&frame.weight);
    }
  }
}

}  // namespace

void KernelShare::apply(CollectedBatch& collected, const CpuTimes& so_far) {
  PeriodUnit unit{};               // the same for all groups, since a batch ends when the source changes
  std::vector<double*> in_kernel;  // the weights of its ticks, and of the stacks that end in it
  double kernel_weight = 0;
  for (EvidenceGroup& group : collected.batch.evidence.groups) {
    if (group.source.unit == PeriodUnit::Time || group.source.unit == PeriodUnit::OtherEvents) continue;
    unit = group.source.unit;
    for (TickRow& tick : group.ticks) {
      if (tick.role != TickRole::Sample) continue;
      const bool is_kernel = collected.files[index_of(tick.at.module)]->kind == ModuleKind::Kernel;
      (is_kernel ? kernel_weight : user_weight_) += tick.tally.weight;
      if (is_kernel) in_kernel.push_back(&tick.tally.weight);
    }
    add_weights_of_kernel_stacks(group.stacks, collected.files, in_kernel);
  }
  if (kernel_weight == 0) return;
  const Nanoseconds kernel_time = so_far.kernel - std::exchange(applied_.kernel, so_far.kernel);
  if (kernel_time <= Nanoseconds::zero()) return;  // under one scheduler tick, or not counted, as under cgroup v1
  const double wanted = static_cast<double>(kernel_time.count()) * take_user_event_rate(so_far.user, unit);
  for (double* weight : in_kernel) *weight *= wanted / kernel_weight;
  for (EvidenceGroup& group : collected.batch.evidence.groups) {
    if (!group.source.has_stacks) scale_threads_to_ticks(group);
  }
}

/// Events per nanosecond since the rate was last measured, or the typical rate if user mode has run too little.
double KernelShare::take_user_event_rate(Nanoseconds user_time_so_far, PeriodUnit unit) {
  if (user_weight_ == 0) return 1 / nanoseconds_per(unit);
  const Nanoseconds time = user_time_so_far - std::exchange(applied_.user, user_time_so_far);
  const double weight = std::exchange(user_weight_, 0);
  return time > Nanoseconds::zero() ? weight / static_cast<double>(time.count()) : 1 / nanoseconds_per(unit);
}

}  // namespace cfgprof
