#pragma once

#include <optional>
#include <vector>

#include "collect/aggregate/kernel_share.h"
#include "collect/aggregate/time_ledger.h"
#include "collect/session/batch_builder.h"
#include "collect/session/governor.h"
#include "collect/session/scope_tracker.h"

namespace cfgprof {

/// Measures the CPU time of the targets and of the collector. It adds to each batch the time that samples miss or
/// misjudge: time in the kernel, and that of threads that end before their first tick.
class TimeAccounting {
 public:
  TimeAccounting(const SystemFiles& system, const ScopeTracker& targets, bool samples_kernel, BatchBuilder& batch,
                 const BatchSink& sink);

  /// Call it once the source is open. The targets' time counts from then on.
  void start(const std::vector<pid_t>& running);
  /// Leaves out the targets' time since the last measurement. While a source opens, the targets of a large machine use
  /// seconds of it, for which that source would be judged silent.
  void skip_target_time() { clocks_.target_cpu = targets_.cpu_time(); }

  /// `cpu_time` is what the sample stands for. Samples that stand for none are not counted.
  void on_sample(pid_t pid, Nanoseconds cpu_time);
  void on_fork(const ForkRecord& fork);
  void on_exit(const ExitRecord& exit);

  /// Returns the usage since the last call.
  Usage measure();
  [[nodiscard]] Nanoseconds last_measured() const { return clocks_.monotonic; }
  [[nodiscard]] std::uint64_t unmeasured_samples() const { return usage_.samples; }
  /// Adds a measurement to the batch's totals and to those of each process. `added_cpu` is what collection cost.
  void add_to_totals(const Usage& usage, Nanoseconds added_cpu, Nanoseconds period);
  /// The part of the targets' time in which a sample could have been taken.
  [[nodiscard]] Nanoseconds sampleable_time(const Usage& usage) const;

  /// Adds rows for the time that no sample stands for. Call it before the batch is taken.
  void add_missed_time(const Source& source, Nanoseconds period, bool all_samples_are_in);
  /// Sets the kernel's share in a batch that has been taken.
  void complete(CollectedBatch& collected);

 private:
  struct Clocks {
    Nanoseconds monotonic{};
    Nanoseconds target_cpu{};
    Nanoseconds collector_cpu{};
  };

  [[nodiscard]] Clocks read_clocks() const;
  [[nodiscard]] CpuTimes times_by_mode() const {
    return ledger_ ? ledger_->included() : targets_.scope().times_of_cgroups();
  }

  const SystemFiles& system_;
  const ScopeTracker& targets_;
  bool samples_kernel_;
  BatchBuilder& batch_;
  const BatchSink& sink_;
  std::optional<TimeLedger> ledger_;  // a cgroup or a whole machine needs none, since all of its time is sampled
  std::optional<KernelShare> kernel_share_;
  Clocks clocks_;  // at the last measurement
  Usage usage_;    // the samples and exits since then
};

}  // namespace cfgprof
