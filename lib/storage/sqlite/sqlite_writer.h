#pragma once

#include <span>
#include <string>

#include "model/evidence/batch.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

/// Of the machine that was sampled. What is not known stays empty.
struct RunFacts {
  std::string architecture;  // as `uname -m` gives it
  std::string cpu_name;      // these two are the fields of `CpuModel`
  std::string kernel;        // as `uname -r` gives it
  std::string cpu_id;
};

struct RunName {
  std::string name;  // unique in the world
  std::string program;
  std::string host;
  RunFacts facts;
};

struct CodeChunk {
  static constexpr std::size_t kMaxBytes = std::size_t{1} << 20;

  FileOffset offset{};
  Bytes compressed;
};

struct EncodedAnalysis {
  ElfAddress function{};
  Bytes bytes;
};

/// Appends to a database. Each call keeps all that it wrote, or nothing.
class SqliteWriter {
 public:
  static Result<SqliteWriter> open(const std::string& path);

  /// False, with nothing written, if the database holds that batch already.
  Result<bool> add_batch(const RunName& run, std::uint64_t sequence, const Batch& batch);
  Result<> end_run(const RunName& run);

  /// Adds the module if it is new, and notes its path.
  Result<std::int64_t> module_id(const Module& module);
  /// The module under which a file with this code belongs. The first file of a build fixes that build's code; one with
  /// the same identity and other code is known by its hash instead, so it never replaces or mixes with the first.
  Result<Module> claim_code(Module module, const std::string& code_hash);
  /// Gives `module` all that is stored under a provisional identity, if anything is.
  Result<> bind_provisional(const std::string& identity, const Module& module);
  /// The size of the file whose code is stored for this module; 0 if there is none.
  Result<std::uint64_t> stored_file_size(const Module& module);
  Result<> add_code(const Module& module, std::uint64_t file_size, const CodeChunk& piece);
  /// How many of that file's pieces are there.
  Result<std::int64_t> code_pieces(const Module& module, std::uint64_t file_size);
  /// Makes the pieces added for this file the module's code, in place of any other file's.
  Result<> complete_code(const Module& module, std::uint64_t file_size);
  /// Ignored unless the module's code came from a file of this size, since symbols change what recovery finds.
  Result<> add_analyses(const Module& module, std::uint64_t file_size, std::string_view analyser,
                        std::span<const EncodedAnalysis> analyses);

  /// Joins several calls into one.
  Result<> transaction(const std::function<Result<>()>& body) { return database_.transaction(body); }
  [[nodiscard]] Connection& connection() { return database_; }

 private:
  explicit SqliteWriter(Connection database) : database_(std::move(database)) {}

  Result<std::int64_t> run_id(const RunName& run);
  Result<std::int64_t> series_id(const EvidenceGroup& group);
  Result<> add_totals(std::int64_t run, std::uint64_t sequence, std::int64_t window, const CollectionTotals& totals);
  Result<> add_evidence(std::int64_t window, const Evidence& evidence);
  Result<> set_sources(std::int64_t run, std::span<const SourceVerdict> sources);

  Connection database_;
};

}  // namespace cfgprof
