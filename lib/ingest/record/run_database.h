#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "storage/sqlite/sqlite_writer.h"
#include "storage/sqlite/upkeep/side_database.h"

namespace cfgprof {

/// The database that a run writes, with its fallbacks. If the main database could not be opened, each write tries
/// again. While it is locked, writes go to a `SideDatabase`, which is merged back once the lock has gone.
class RunDatabase {
 public:
  using Write = std::function<Result<>(SqliteWriter&)>;

  /// `prepare`, if given, must succeed once before anything is written to the main database.
  RunDatabase(const std::string& path, std::optional<SqliteWriter> opened, std::string_view run,
              std::function<Result<>()> prepare);

  Result<> write_to_main(const Write& write);
  /// Uses the side database if the main one is locked, unless it has grown past `max_side_bytes`.
  Result<> write_to_main_or_side(const Write& write, std::uint64_t max_side_bytes);
  /// The main database, set not to wait for a lock, for work that can be done later. Null until it is open.
  SqliteWriter* for_background_work();

  /// Whether the last write reached the main database, or before the first write, whether that is open.
  [[nodiscard]] bool is_writable() const { return writable_; }
  [[nodiscard]] const SideDatabase& side() const { return side_; }

 private:
  Result<> open_main();

  std::string path_;
  std::optional<SqliteWriter> main_;  // never replaced once it is open
  SideDatabase side_;
  std::function<Result<>()> prepare_;  // empty once it has succeeded
  bool writable_ = main_.has_value();
  bool orphans_merged_ = false;
};

}  // namespace cfgprof
