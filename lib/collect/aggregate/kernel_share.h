#pragma once

#include "collect/aggregate/batch_sink.h"
#include "collect/process/system_files.h"

namespace cfgprof {

/// Gives `[kernel]` its true share of a hardware event's weights.
///
/// Readers take events for time at one typical speed. But the kernel clears and copies pages with hardly a branch or an
/// instruction, and a guest's events are not counted at all. So its samples say only whom it worked for, and the
/// scheduler's count says for how long.
class KernelShare {
 public:
  explicit KernelShare(const CpuTimes& so_far) : settled_(so_far) {}

  /// `so_far` is the targets' running total. What is due waits for a batch with a sample in the kernel.
  void settle(CollectedBatch& collected, const CpuTimes& so_far);

 private:
  CpuTimes settled_;
  double user_weight_ = 0;  // since then
};

}  // namespace cfgprof
