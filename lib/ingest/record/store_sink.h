#pragma once

#include <thread>

#include "base/clocks.h"
#include "collect/aggregate/batch_sink.h"
#include "ingest/record/clock_watch.h"
#include "ingest/record/run_writer.h"
#include "ingest/stacks/sandboxed_unwinder.h"

namespace cfgprof {

/// Takes the source in use, and the verdicts on all that were tried.
using SourceListener = std::function<void(SourceKind, const std::vector<SourceVerdict>&)>;

struct SinkOptions {
  WriterOptions writer;
  std::string analyser;  // the program to run as the sandboxed analyser and unwinder
  /// The CPU time of other child processes since the run began. It is stored as overhead, but does not slow sampling.
  std::function<Nanoseconds()> other_cpu_time{};
  /// Read before the database is opened, so that the opening counts as overhead too.
  Nanoseconds cpu_at_start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
};

/// Stores a collector's batches from a writer thread, so that a slow disk or a locked database never stalls sampling.
/// Call its methods from the collector thread only.
class StoreSink final : public BatchSink {
 public:
  /// If `opened` is an error, the database at `path` is tried again with each batch.
  StoreSink(const std::string& path, Result<SqliteWriter> opened, SinkOptions options);
  ~StoreSink() override { stop_writer(); }

  void on_start(SourceListener listener) { on_start_ = std::move(listener); }
  /// From now on, rolls up and prunes old samples whenever no batch is waiting.
  void start_retention(const RetentionPolicy& policy);

  void sampling_started(const std::vector<SourceVerdict>& sources) override;
  void file_sampled(SharedFile file) override { queue_.push(std::move(file)); }
  void submit(CollectedBatch batch) override;
  [[nodiscard]] Unwinder* unwinder() override { return &unwinder_; }
  [[nodiscard]] Nanoseconds helper_cpu_time() const override { return analyser_.cpu_time() + unwinder_.cpu_time(); }

  [[nodiscard]] RunStatus status() const { return ledger_.status(); }
  /// Writes all queued batches and code, and ends the run. Later calls only return the status.
  RunStatus finish(const Progress& progress = {});

 private:
  void stop_writer();
  /// The CPU time of this process and its children since the run began.
  [[nodiscard]] Nanoseconds cpu_time() const;
  /// The same since the last call, so that no two batches count the same time.
  Nanoseconds take_cpu_time();

  // Used by the collector thread only.
  SourceListener on_start_;
  std::function<Nanoseconds()> other_cpu_time_;
  Nanoseconds cpu_at_start_;
  Nanoseconds cpu_taken_{};
  ClockWatch clock_{Timestamp(read_clock(CLOCK_REALTIME)), read_clock(CLOCK_BOOTTIME)};
  std::optional<Nanoseconds> start_up_cpu_;
  bool has_retention_ = false;
  SandboxedUnwinder unwinder_;

  // Shared by both threads. Each has its own lock.
  RunLedger ledger_;
  WriteQueue queue_{ledger_};

  // Used by the writer thread only, until it has been joined. The exception is the thread-safe `analyser_.cpu_time()`.
  SandboxedAnalyser analyser_;
  RunWriter writer_;

  std::thread writer_thread_;
};

}  // namespace cfgprof
