#pragma once

#include "collect/aggregate/batch_sink.h"
#include "collect/process/system_files.h"

namespace cfgprof {

/// Sets the weight of `[kernel]` in batches whose weights are counts of a hardware event.
///
/// Readers convert events to time at one typical rate. But the kernel clears and copies pages with hardly a branch or
/// an instruction, and a guest's events are not counted at all. So the kernel's rows, whether sampled or counted, say
/// only which processes it worked for. Their sum is set to its CPU time, at user mode's rate of events.
class KernelShare {
 public:
  explicit KernelShare(const CpuTimes& so_far) : applied_(so_far) {}

  /// `so_far` is the targets' total CPU time. Kernel time is carried over until a batch has a row for it.
  void apply(CollectedBatch& collected, const CpuTimes& so_far);

 private:
  double take_user_event_rate(Nanoseconds user_time_so_far, PeriodUnit unit);

  CpuTimes applied_;        // the time that earlier batches have accounted for
  double user_weight_ = 0;  // of user-mode samples since `applied_.user`
};

}  // namespace cfgprof
