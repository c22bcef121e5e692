#include "collect/session/time_accounting.h"

#include <algorithm>
#include <utility>

#include "base/clocks.h"

namespace cfgprof {

TimeAccounting::TimeAccounting(const SystemFiles& system, const ScopeTracker& targets, bool samples_kernel,
                               BatchBuilder& batch, const BatchSink& sink)
    : system_(system),
      targets_(targets),
      samples_kernel_(samples_kernel),
      batch_(batch),
      sink_(sink),
      clocks_(read_clocks()) {}

void TimeAccounting::start(const std::vector<pid_t>& running) {
  skip_target_time();
  if (targets_.scope().names_only_processes()) {
    ledger_.emplace(system_, samples_kernel_, [this](pid_t pid) { return batch_.owner_of(pid); });
    for (const pid_t pid : running) ledger_->add_running(pid);
  }
  if (samples_kernel_ || ledger_) kernel_share_.emplace(times_by_mode());
}

void TimeAccounting::on_sample(pid_t pid, Nanoseconds cpu_time) {
  if (cpu_time == Nanoseconds::zero()) return;
  ++usage_.samples;
  usage_.sampled_cpu += cpu_time;
  if (ledger_) ledger_->on_sample(pid, cpu_time);
}

void TimeAccounting::on_fork(const ForkRecord& fork) {
  if (ledger_) ledger_->on_fork(fork.pid, fork.parent_pid);
}

void TimeAccounting::on_exit(const ExitRecord& exit) {
  if (ledger_) ledger_->on_exit(exit.pid);
  if (targets_.scope().samples_by_thread()) ++usage_.lost_countdowns;
}

TimeAccounting::Clocks TimeAccounting::read_clocks() const {
  return {monotonic_time(), targets_.cpu_time(), read_clock(CLOCK_PROCESS_CPUTIME_ID) + sink_.helper_cpu_time()};
}

Usage TimeAccounting::measure() {
  const Clocks before = std::exchange(clocks_, read_clocks());
  clocks_.target_cpu = std::max(clocks_.target_cpu, before.target_cpu);
  clocks_.collector_cpu = std::max(clocks_.collector_cpu, before.collector_cpu);
  Usage usage = std::exchange(usage_, {});
  usage.elapsed = clocks_.monotonic - before.monotonic;
  usage.target_cpu = clocks_.target_cpu - before.target_cpu;
  usage.collector_cpu = clocks_.collector_cpu - before.collector_cpu;
  return usage;
}

void TimeAccounting::add_to_totals(const Usage& usage, Nanoseconds added_cpu, Nanoseconds period) {
  CollectionTotals& totals = batch_.aggregator().totals();
  totals.profiled_cpu += usage.target_cpu;
  totals.added_cpu += added_cpu - usage.collector_cpu;  // see CollectedBatch
  if (ledger_) ledger_->update(usage.target_cpu, period);
}

Nanoseconds TimeAccounting::sampleable_time(const Usage& usage) const {
  if (samples_kernel_ || !ledger_) return usage.target_cpu;
  return std::chrono::duration_cast<Nanoseconds>(usage.target_cpu * ledger_->user_share());
}

void TimeAccounting::add_missed_time(const Source& source, Nanoseconds period, bool all_samples_are_in) {
  if (!ledger_) return;
  for (const TimeLedger::Missed& missed : ledger_->take(period, all_samples_are_in)) {
    // Events such as cache misses do not measure time. For other hardware events, KernelShare converts the time later.
    if (source.unit == PeriodUnit::OtherEvents) continue;
    batch_.aggregator().add_counted(source, missed.owner, ModuleKind::Kernel, missed.kernel);
    // A hardware event's samples are scaled to its total count, so they already stand for short threads.
    if (source.unit != PeriodUnit::Time) continue;
    batch_.aggregator().add_counted(source, missed.owner, ModuleKind::Unsampled, missed.unsampled);
  }
}

void TimeAccounting::complete(CollectedBatch& collected) {
  if (kernel_share_) kernel_share_->apply(collected, times_by_mode());
  for (EvidenceGroup& group : collected.batch.evidence.groups) {
    group.source.covers_kernel = samples_kernel_ || group.source.unit != PeriodUnit::OtherEvents;
  }
}

}  // namespace cfgprof
