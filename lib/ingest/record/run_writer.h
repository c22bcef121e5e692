#pragma once

#include <functional>
#include <optional>
#include <string>

#include "ingest/code/code_queue.h"
#include "ingest/code/eager_analysis.h"
#include "ingest/code/module_registry.h"
#include "ingest/lines/debug_file_queue.h"
#include "ingest/lines/line_keeper.h"
#include "ingest/record/jit_backlog.h"
#include "ingest/record/retention_task.h"
#include "ingest/record/run_database.h"
#include "ingest/record/write_queue.h"

namespace cfgprof {

struct WriterOptions {
  RunName run;
  double overhead = 0.01;               // the run's budget, of which copying code gets a share
  bool ships = false;                   // whether the batches, and so their code, are shipped to ClickHouse
  std::function<Result<>()> prepare{};  // see `RunDatabase`
  JitPatience jit_patience{};
  bool stores_lines = false;  // see `LineKeeper`
};

/// Does all of a run's database work. Batches come first. Retention, copying code and analysis use the time between
/// them, and stop when a batch arrives. It is not thread-safe: other threads see only the queue and the ledger.
class RunWriter {
 public:
  RunWriter(const std::string& path, Result<SqliteWriter> opened, WriterOptions options, SandboxedAnalyser& analyser,
            WriteQueue& queue, RunLedger& ledger);

  /// Returns once the queue is closed and empty.
  void run();
  /// Call it once, after `run`. Stores the remaining code and the lines, then the CPU time that `take_cost` returns,
  /// and marks the run as ended. Does nothing if no batch was stored.
  void finish(const Progress& progress, const std::function<Nanoseconds()>& take_cost);

 private:
  void accept_batch(QueuedBatch queued);
  void write_held_batches();
  /// False if the batch is lost.
  bool write_batch(QueuedBatch& queued);
  Result<> add_batch(SqliteWriter& store, QueuedBatch& queued);
  void note_write_result(const Result<>& written);
  void store_code_of(const CollectedBatch& collected);
  void queue_code(const SharedFile& file);
  void queue_debug_file(const SharedFile& file);
  [[nodiscard]] bool is_debug_file_due() const;
  [[nodiscard]] bool has_code_to_copy() const {
    return database_.is_writable() && (code_.is_due() || is_debug_file_due());
  }
  void copy_piece(SqliteWriter& store);
  void do_background_step();
  void end_run(const std::function<Nanoseconds()>& take_cost);

  RunName run_;
  WriteQueue& queue_;
  RunLedger& ledger_;
  RunDatabase database_;
  ModuleRegistry modules_;
  CodeQueue code_;
  DebugFileQueue debug_files_;
  EagerAnalysis analysis_;
  RetentionTask retention_;
  JitBacklog jit_backlog_;
  std::optional<LineKeeper> lines_;
  bool last_write_failed_ = false;
  std::uint64_t sequence_ = 0;              // of the next batch
  std::optional<Timestamp> written_until_;  // the end of the last batch in either database
};

}  // namespace cfgprof
