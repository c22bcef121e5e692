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

/// Writes a collector's batches on a thread of its own, so that a slow disk or a locked database never stalls sampling.
/// The samples of a batch that cannot be written are counted as dropped in the next that can.
class StoreSink final : public BatchSink {
 public:
  struct Outcome {
    CollectionTotals totals;
    std::vector<SourceVerdict> sources;
    Result<> last_write;
  };

  /// `program` is run as the sandboxed analyser.
  StoreSink(SqliteWriter store, RunName run, std::string program);
  ~StoreSink() override;

  void on_start(std::function<void(SourceKind)> listener) { started_ = std::move(listener); }
  /// From now on, rolls up and prunes whenever nothing waits to be written. Any thread may call it, at any time.
  void retain(const RetentionPolicy& policy);

  void sampling_started(const std::vector<SourceVerdict>& sources) override;
  void file_sampled(std::shared_ptr<const MappedFile> file) override;
  void submit(CollectedBatch batch) override;
  [[nodiscard]] Nanoseconds helper_cpu_time() const override { return keeper_.helper_cpu_time(); }

  /// Writes what is waiting and ends the run.
  Outcome finish();

 private:
  void work();
  void write(CollectedBatch collected);
  Result<> store(CollectedBatch& collected);
  bool tidy(const RetentionPolicy& policy, std::optional<Timestamp> now);
  void stop();

  std::function<void(SourceKind)> started_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::shared_ptr<const MappedFile>> new_files_;
  std::deque<CollectedBatch> batches_;
  CollectionTotals unwritten_;
  ClockWatch clock_;
  std::optional<RetentionPolicy> policy_;
  bool untidy_ = false;
  bool too_slow_ = false;
  bool stopping_ = false;

  // Only the writing thread uses these while it runs.
  SqliteWriter store_;
  RunName run_;
  ModuleKeeper keeper_;
  Retention retention_;
  std::string retention_trouble_;  // what was last logged
  std::uint64_t sequence_ = 0;
  Outcome outcome_;

  std::thread thread_;
};

}  // namespace cfgprof
