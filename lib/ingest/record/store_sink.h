#pragma once

#include <thread>

#include "collect/aggregate/batch_sink.h"
#include "ingest/record/clock_watch.h"
#include "ingest/record/cost_meter.h"
#include "ingest/record/run_writer.h"

namespace cfgprof {

struct SinkOptions {
  WriterOptions writer;
  std::string analyser;  // the program to run as the sandboxed analyser
  /// The CPU time of other child processes since the run began. It is stored as overhead, but does not slow sampling.
  std::function<Nanoseconds()> other_cpu_time{};
  CostMeter meter{};  // made before the database is opened, so that it counts the opening too
};

/// Stores a collector's batches from a writer thread, so that a slow disk or a locked database never stalls sampling.
/// Call its methods from the collector thread only.
class StoreSink final : public BatchSink {
 public:
  /// If `opened` is an error, the database at `path` is tried again with each batch.
  StoreSink(const std::string& path, Result<SqliteWriter> opened, SinkOptions options);
  ~StoreSink() override { stop_writer(); }

  void on_start(std::function<void(SourceKind)> listener) { on_start_ = std::move(listener); }
  /// From now on, rolls up and prunes old samples whenever no batch is waiting.
  void start_retention(const RetentionPolicy& policy);

  void sampling_started(const std::vector<SourceVerdict>& sources) override;
  void file_sampled(std::shared_ptr<const MappedFile> file) override { queue_.push(std::move(file)); }
  void submit(CollectedBatch batch) override;
  [[nodiscard]] Nanoseconds helper_cpu_time() const override { return analyser_.cpu_time(); }

  [[nodiscard]] RunStatus status() const { return ledger_.status(); }
  /// Writes all queued batches and code, and ends the run. Later calls only return the status.
  RunStatus finish(const Progress& progress = {});

 private:
  void stop_writer();
  [[nodiscard]] Nanoseconds children_cpu_time() const;

  // Used by the collector thread only.
  std::function<void(SourceKind)> on_start_;
  std::function<Nanoseconds()> other_cpu_time_;
  CostMeter meter_;
  ClockWatch clock_{Timestamp(read_clock(CLOCK_REALTIME)), read_clock(CLOCK_BOOTTIME)};
  std::optional<Nanoseconds> start_up_cpu_;
  bool has_retention_ = false;

  // Shared by both threads. Each has its own lock.
  RunLedger ledger_;
  WriteQueue queue_{ledger_};

  // Used by the writer thread only, until it has been joined. The exception is the thread-safe `analyser_.cpu_time()`.
  SandboxedAnalyser analyser_;
  RunWriter writer_;

  std::thread writer_thread_;
};

}  // namespace cfgprof
