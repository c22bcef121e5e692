#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "collect/aggregate/attribution.h"
#include "collect/aggregate/file_table.h"
#include "collect/aggregate/kernel_share.h"
#include "collect/aggregate/time_ledger.h"
#include "collect/perf/record_queue.h"
#include "collect/session/countdown_keeper.h"
#include "collect/session/governor.h"
#include "collect/session/host.h"
#include "collect/session/short_threads.h"
#include "collect/sources/event_set.h"
#include "collect/sources/source_chain.h"

namespace cfgprof {

/// Sampling of one scope, from the kernel's rings to the sink. It never waits: its owner does, and calls `step`.
class Session {
 public:
  static Result<std::unique_ptr<Session>> start(const Host& host, const CollectOptions& options, Scope scope,
                                                BatchSink& sink);

  /// Those that call for a step when readable. They may change at each step.
  [[nodiscard]] std::vector<int> descriptors() const;
  /// Takes in waiting records, and governs and flushes when those are due. Returns the time until the next step.
  Nanoseconds step();
  /// Stops sampling and submits the last batch.
  void finish();

  /// CPUs have come or gone, or the scope is outdated, so a new session must take over.
  [[nodiscard]] bool is_outdated() const { return outdated_; }
  [[nodiscard]] const Scope& scope() const { return scope_; }

 private:
  /// Running totals, whose differences the governor is told.
  struct Meters {
    Nanoseconds time{};
    Nanoseconds target_cpu{};
    Nanoseconds collector_cpu{};
  };

  Session(const Host& host, const CollectOptions& options, Scope scope, CpuRings rings, BatchSink& sink);
  Result<> attach(const Host& host, const CollectOptions& options);
  ProcessTable::Hooks process_hooks();
  [[nodiscard]] SampleSource& source() const { return chain_->source(); }

  void read_rings();
  void take_in_records();
  void handle(const Record& record);
  void note_sample(const SampleRecord& sample, Nanoseconds sampled_cpu);
  Aggregator::Owner owner_of(pid_t pid);

  [[nodiscard]] Meters read_meters() const;
  [[nodiscard]] CpuTimes times_of_targets() const;
  [[nodiscard]] Nanoseconds time_open_to_samples(const Usage& usage) const;
  void forget_unsampled_time();
  Usage account();
  void govern();
  void count_losses();
  void add_missed_time();
  void warn_if_all_is_excluded(const CollectionTotals& totals);
  void flush();

  const SystemFiles& system_;
  BatchSink& sink_;
  Nanoseconds flush_period_;
  std::size_t max_rows_;
  bool notes_programs_;
  Scope scope_;
  CpuRings rings_;
  ProcessTable processes_;
  FileTable files_;
  Aggregator aggregator_;
  std::optional<Attribution> attribution_;
  Governor governor_;
  CountdownKeeper countdown_keeper_;
  ShortThreadWatch short_threads_;
  std::optional<TimeLedger> ledger_;  // a cgroup or a whole machine needs none, since all of its time is sampled
  std::optional<KernelShare> kernel_share_;
  RecordQueue queue_;
  EventSet tracking_;
  std::unique_ptr<SourceChain> chain_;

  Meters meters_;
  Usage usage_;
  std::uint64_t lost_records_ = 0;                  // since the last flush, as the rings tell
  std::uint64_t lost_counted_ = 0;                  // of the source's own total
  std::optional<std::uint64_t> only_excluded_ = 0;  // samples so far; absent once one is kept or that has been said
  Nanoseconds own_cpu_{};
  Timestamp window_start_;
  Nanoseconds started_{};
  Nanoseconds source_changed_{};
  Nanoseconds next_flush_{};
  Nanoseconds next_scope_check_{};
  bool outdated_ = false;
  bool stopped_ = false;
};

}  // namespace cfgprof
