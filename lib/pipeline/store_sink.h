#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "collect/batch_sink.h"
#include "pipeline/clock_watch.h"
#include "pipeline/module_keeper.h"
#include "store/retention.h"
#include "store/sqlite_writer.h"

namespace cfgprof {

// Why a sink drops samples.
constexpr const char* kStoreFailed = "store-failed";
constexpr const char* kStoreTooSlow = "store-too-slow";

/// Writes a collector's batches on a thread of its own, so that a slow disk or a locked database never stalls sampling.
/// The samples of a batch that cannot be written are counted as dropped in the next that can.
class StoreSink final : public BatchSink {
 public:
  struct Outcome {
    CollectionTotals totals;
    std::vector<SourceVerdict> sources;
    Result<> last_write;
    Timestamp stored_until;  // the end of the last batch that was written
  };

  /// `program` is run as the sandboxed analyser.
  StoreSink(SqliteWriter store, RunName run, std::string program);
  /// For a database that could not be opened because of `trouble`. It is tried again with each batch.
  StoreSink(std::string database, const Error& trouble, RunName run, std::string program);
  ~StoreSink() override;

  void on_start(std::function<void(SourceKind)> listener) { started_ = std::move(listener); }
  /// No batch is written until `step` has succeeded once. Set it before the first is submitted.
  void before_writing(std::function<Result<>()> step) { preparation_ = std::move(step); }
  /// From now on, rolls up and prunes whenever nothing waits to be written. Any thread may call it, at any time.
  void retain(const RetentionPolicy& policy);

  void sampling_started(const std::vector<SourceVerdict>& sources) override;
  void file_sampled(std::shared_ptr<const MappedFile> file) override;
  void submit(CollectedBatch batch) override;
  [[nodiscard]] Nanoseconds helper_cpu_time() const override;

  /// What has been written or lost so far. Any thread may ask.
  [[nodiscard]] Outcome so_far() const;
  /// Writes what is waiting and ends the run.
  Outcome finish();

 private:
  struct OpenStore {
    OpenStore(SqliteWriter opened, std::string program);

    SqliteWriter writer;
    ModuleKeeper keeper;
    Retention retention;
  };

  StoreSink(std::string database, RunName run, std::string program);
  void start();
  Result<> open_late();
  void work();
  void write(CollectedBatch collected);
  Result<> store(CollectedBatch& collected);
  bool tidy(const RetentionPolicy& policy, std::optional<Timestamp> now);
  void stop();

  std::function<void(SourceKind)> started_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<const MappedFile>> new_files_;
  std::deque<CollectedBatch> batches_;
  CollectionTotals unwritten_;
  ClockWatch clock_;
  std::optional<RetentionPolicy> policy_;
  bool untidy_ = false;
  bool too_slow_ = false;
  bool stopping_ = false;
  CollectionTotals being_written_;  // what `unwritten_` held when the batch at hand took it over

  // Only the writing thread changes these while it runs, and it holds the mutex to do so.
  std::unique_ptr<OpenStore> store_;
  Outcome outcome_;

  // Only the writing thread uses these while it runs.
  std::string database_;
  RunName run_;
  std::string program_;
  std::function<Result<>()> preparation_;  // empty once it is done
  std::string retention_trouble_;          // what was last logged
  std::uint64_t sequence_ = 0;

  std::thread thread_;
};

}  // namespace cfgprof
