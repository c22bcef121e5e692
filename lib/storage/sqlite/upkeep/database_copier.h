#pragma once

#include <cstdint>
#include <map>

#include "storage/sqlite/sqlite_writer.h"

namespace cfgprof {

/// Copies rows from one database to another, and translates their ids. It holds one blob in memory at a time.
class DatabaseCopier {
 public:
  DatabaseCopier(Connection& from, SqliteWriter& to) : from_(from), writer_(to), to_(to.connection()) {}

  /// Adds to the builds and runs that the target already has. Call it before `copy_window`.
  Result<> copy_builds_and_runs();
  /// Copies a window with its batches and any windows being rolled into it. The target must hold none of the batches.
  Result<> copy_window(std::int64_t window);

 private:
  using IdMap = std::map<std::int64_t, std::int64_t>;

  Result<> copy_module(const SqlRow& row);
  Result<> copy_code(std::int64_t id, const Module& module, std::int64_t file_size);
  Result<> copy_functions(std::int64_t from_id, std::int64_t id);
  Result<> copy_debug_extract(std::int64_t from_id, std::int64_t id);
  Result<> copy_run(const SqlRow& row);
  Result<> copy_series(std::int64_t id);
  Result<> copy_batch(const SqlRow& row, std::int64_t window);
  Result<> copy_evidence(const SqlRow& row, std::int64_t window);
  Result<> copy_stacks(const SqlRow& row, std::int64_t window);
  /// Passes each row that `select` finds for `from_id` to `insert`, after `to_id`.
  Result<> copy_rows(std::string_view select, std::int64_t from_id, std::string_view insert, std::int64_t to_id);
  [[nodiscard]] Result<std::int64_t> translate(const IdMap& ids, std::int64_t id) const;
  [[nodiscard]] Result<> check_frame(ByteView frame, std::size_t limit) const;

  Connection& from_;
  SqliteWriter& writer_;
  Connection& to_;
  IdMap modules_;
  IdMap runs_;
  IdMap series_;
};

}  // namespace cfgprof
