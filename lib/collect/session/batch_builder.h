#pragma once

#include <functional>
#include <optional>

#include "collect/aggregate/attribution.h"
#include "collect/aggregate/file_table.h"
#include "collect/copies/copy_finder.h"
#include "collect/kernel/running_symbols.h"
#include "collect/options.h"
#include "collect/sources/sample_source.h"

namespace cfgprof {

/// Builds batches from live samples: their rows, labels, files and time window. It also says when a batch is due.
class BatchBuilder {
 public:
  BatchBuilder(const SystemFiles& system, const CollectOptions& options, ProcessTable& processes, std::size_t cpus,
               BatchSink& sink);

  /// Call it before sampling begins, if samples will have stacks. `while_waiting` is as in UnwindHelp.
  void unwind_with(Unwinder& unwinder, std::function<void()> while_waiting);
  /// `sees_all_programs` is as in RunningSymbols.
  void name_kernel_functions(const SystemFiles& system, bool sees_all_programs) {
    kernel_symbols_.emplace(system, aggregator_.kernel_names(), sees_all_programs);
  }

  /// Labels a sample, and has the source turn it into rows. Returns the CPU time that it stands for.
  Nanoseconds add_sample(const SampleRecord& sample, SampleSource& source);
  /// Records which program a process runs, if the options ask for that.
  void add_program(pid_t pid, const SampleSource& source);
  void on_map(const MapRecord& map, const SampleSource& source);
  [[nodiscard]] Aggregator& aggregator() { return aggregator_; }

  Aggregator::Owner owner_of(pid_t pid);
  /// Says whether the rules admit a process. Empty if there are no rules.
  [[nodiscard]] std::function<bool(pid_t)> rule_check();
  /// Call it after each round of records.
  void unwind_if_due(Nanoseconds now);

  /// Call it before each round of records.
  void expire_missing_names();
  /// Call it about once a second.
  void expire_cached_cgroups();

  void schedule_flush(Nanoseconds now) { next_flush_ = now + flush_period_; }
  [[nodiscard]] Nanoseconds next_flush() const { return next_flush_; }
  /// A large batch is due early, which bounds memory and descriptors.
  [[nodiscard]] bool is_due(Nanoseconds now) const;
  /// Ends the batch, and begins the next.
  CollectedBatch take();

 private:
  void warn_if_all_is_excluded(const CollectionTotals& totals);

  ProcessTable& processes_;
  FileTable files_;
  Aggregator aggregator_;
  std::optional<Attribution> attribution_;
  CopyFinder copies_;
  std::optional<RunningSymbols> kernel_symbols_;
  bool adds_programs_;
  std::size_t max_rows_;
  Nanoseconds flush_period_;
  Nanoseconds next_flush_{};
  Nanoseconds next_unwinding_{};
  Timestamp window_start_;
  std::optional<std::uint64_t> excluded_so_far_ = 0;  // absent once a sample is kept or the warning is given
};

}  // namespace cfgprof
