#pragma once

#include <span>
#include <string>

#include "base/cpu_model.h"
#include "model/evidence/batch.h"
#include "storage/rows/code_chunks.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

/// Facts about the machine that a run sampled. A field is empty if it is unknown.
struct RunFacts {
  std::string architecture;  // as `uname -m` gives it
  CpuModel cpu;
  std::string kernel;  // as `uname -r` gives it
  // The settings by which the dashboard judges a daemon; 0 for other runs.
  double budget = 0;        // the share of CPU time that it may add
  Nanoseconds max_delay{};  // until a sample is stored, and shipped if it is to be
};

/// Identifies a run: one execution of `record`, `import` or the daemon.
struct RunName {
  std::string name;  // globally unique
  std::string program;
  std::string host;
  RunFacts facts;
};

/// A function's CFG and static estimate, as model/code/analysis_codec.h encodes them.
struct EncodedAnalysis {
  ElfAddress function{};
  Bytes bytes;
};

/// Writes batches, code and analyses to an SQLite database. Each call is atomic.
class SqliteWriter {
 public:
  static Result<SqliteWriter> open(const std::string& path);

  /// False, with nothing written, if the database holds that batch already.
  Result<bool> add_batch(const RunName& run, std::uint64_t sequence, const Batch& batch);
  /// Stores the part of the first batch's added CPU time that was spent on starting. Call it after that batch is added.
  Result<> add_start_up_cost(const RunName& run, Nanoseconds cost);
  Result<> end_run(const RunName& run);

  /// Adds the module if it is new. Otherwise it updates the path, and the architecture if that was unknown.
  Result<std::int64_t> module_id(const Module& module);
  /// The module to store this file under. A build's first file fixes its code hash. A later file with the same identity
  /// and different code gets an identity from its hash, so that it never replaces or mixes with the first.
  Result<Module> claim_code(Module module, const std::string& code_hash);
  /// Moves any evidence that is stored under a provisional identity to `module`.
  Result<> bind_provisional(const std::string& identity, const Module& module);
  /// The size of the file whose code is stored for this module; 0 if there is none.
  Result<std::uint64_t> stored_file_size(const Module& module);
  Result<> add_code(const Module& module, std::uint64_t file_size, const CodeChunk& chunk);
  /// The number of stored chunks of the module's file of this size.
  Result<std::int64_t> code_pieces(const Module& module, std::uint64_t file_size);
  /// Makes the chunks of this file the module's code, unless a larger file is stored. Deletes those of smaller files.
  Result<> complete_code(const Module& module, std::uint64_t file_size);
  /// Ignored unless the module's code came from a file of this size, since symbols change what recovery finds.
  Result<> add_analyses(const Module& module, std::uint64_t file_size, std::string_view analyser,
                        std::span<const EncodedAnalysis> analyses);

  /// Makes several calls atomic together.
  Result<> transaction(const std::function<Result<>()>& body) { return database_.transaction(body); }
  [[nodiscard]] Connection& connection() { return database_; }

 private:
  explicit SqliteWriter(Connection database) : database_(std::move(database)) {}

  Result<std::int64_t> run_id(const RunName& run);
  Result<std::int64_t> series_id(const EvidenceGroup& group);
  Result<> add_totals(std::int64_t run, std::uint64_t sequence, std::int64_t window, const CollectionTotals& totals);
  /// `last_use` is as for `store_functions`.
  Result<> add_evidence(std::int64_t window, const Evidence& evidence, std::optional<Timestamp> last_use);
  Result<> set_sources(std::int64_t run, std::span<const SourceVerdict> sources);

  Connection database_;
};

}  // namespace cfgprof
