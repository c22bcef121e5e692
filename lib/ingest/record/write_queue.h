#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <variant>

#include "collect/aggregate/batch_sink.h"
#include "ingest/record/run_ledger.h"
#include "storage/sqlite/upkeep/retention.h"

namespace cfgprof {

struct QueuedBatch {
  CollectedBatch collected;
  std::optional<Timestamp> trusted_time;    // see `ClockWatch`
  std::optional<Nanoseconds> start_up_cpu;  // the run's CPU time before sampling began
};

/// Passes work from the collector thread to the writer thread. A push never waits: if too many batches are queued, the
/// oldest is dropped and counted in the ledger.
class WriteQueue {
 public:
  struct Closed {};
  struct Empty {};
  /// In order of priority.
  using Item = std::variant<RetentionPolicy, QueuedBatch, SharedFile, Closed, Empty>;

  explicit WriteQueue(RunLedger& ledger) : ledger_(ledger) {}

  // For the collector thread.
  void push(const RetentionPolicy& policy);
  void push(QueuedBatch batch);
  void push(SharedFile file);
  void close();

  // For the writer thread. `pop` returns `Empty` only if `wait` is false.
  Item pop(bool wait);
  [[nodiscard]] bool has_batch() const;

 private:
  [[nodiscard]] bool is_full() const;

  RunLedger& ledger_;
  mutable std::mutex mutex_;  // guards all that follows
  std::condition_variable changed_;
  std::optional<RetentionPolicy> policy_;
  std::deque<QueuedBatch> batches_;
  std::deque<SharedFile> files_;
  bool closed_ = false;
  bool overflow_logged_ = false;  // since the writer last caught up
};

}  // namespace cfgprof
