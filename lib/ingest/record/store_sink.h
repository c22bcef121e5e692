#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "collect/aggregate/batch_sink.h"
#include "ingest/code/code_queue.h"
#include "ingest/code/module_keeper.h"
#include "ingest/record/clock_watch.h"
#include "ingest/record/cost_meter.h"
#include "storage/sqlite/sqlite_writer.h"
#include "storage/sqlite/upkeep/retention.h"
#include "storage/sqlite/upkeep/side_database.h"

namespace cfgprof {

// Why a sink drops samples.
constexpr const char* kStoreFailed = "store-failed";
constexpr const char* kStoreTooSlow = "store-too-slow";

struct SinkOptions {
  RunName run;
  std::string analyser;    // the program to run as the sandboxed analyser
  double overhead = 0.01;  // the budget, of which the copying of code gets a share
  bool ships = false;
  /// The CPU time since the run began of other children, which is stored as overhead but not governed.
  std::function<Nanoseconds()> other_cpu_time{};
  CostMeter meter{};  // made before the database is opened, it counts that too
};

/// Writes a collector's batches on a thread of its own, so that a slow disk or a locked database never stalls sampling.
/// While the database is locked they go to a `SideDatabase`. The samples of a batch that cannot be written at all are
/// counted as dropped in the next that can.
class StoreSink final : public BatchSink {
 public:
  struct Outcome {
    CollectionTotals totals;
    std::vector<SourceVerdict> sources;
    Result<> last_write;
    Timestamp stored_until;  // the end of the last batch that reached the database
    bool set_aside = false;  // some of the run is in the side database
    bool lacks_code = false;
  };

  StoreSink(SqliteWriter store, SinkOptions options);
  /// For a database that could not be opened because of `trouble`. It is tried again with each batch.
  StoreSink(const std::string& database, const Error& trouble, SinkOptions options);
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
  /// Writes the batches and the code that are waiting, then what that has cost, and ends the run.
  Outcome finish(const Progress& progress = {});

 private:
  using Write = std::function<Result<>(SqliteWriter&)>;

  struct OpenStore {
    OpenStore(SqliteWriter opened, const ModuleKeeper& keeper);

    SqliteWriter writer;
    Retention retention;
  };

  StoreSink(const std::string& database, SinkOptions options);
  void start();
  void work();
  void stop();
  [[nodiscard]] Nanoseconds children_cpu_time() const;
  [[nodiscard]] bool batch_waits() const;

  Result<> open_late();
  Result<> write_to_database(const Write& write);
  Result<> write_here_or_aside(const Write& write);
  void write(CollectedBatch collected);
  void end_run();

  void queue_code(const ModuleKeeper::File& file);
  [[nodiscard]] bool code_is_due() const { return writable_ && code_.is_due(); }
  void copy_code();
  bool tidy(const RetentionPolicy& policy, std::optional<Timestamp> now);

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
  std::optional<Nanoseconds> start_up_cpu_;
  Outcome outcome_;  // only the writing thread changes it while it runs, and it holds the mutex to do so

  SinkOptions options_;  // its meter is under the mutex
  SandboxedAnalyser analyser_;

  // Only the writing thread uses these while it runs.
  std::string database_;
  std::unique_ptr<OpenStore> store_;
  bool writable_ = false;  // whether the last write reached the database
  SideDatabase side_;
  bool orphans_merged_ = false;
  ModuleKeeper keeper_{analyser_};
  CodeQueue code_;
  std::function<Result<>()> preparation_;  // empty once it is done
  std::string retention_trouble_;          // what was last logged
  std::uint64_t sequence_ = 0;
  std::optional<Timestamp> written_until_;  // here or aside
  bool finished_ = false;

  std::thread thread_;
};

}  // namespace cfgprof
