#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/files/output_file.h"
#include "storage/sqlite/sqlite_writer.h"

namespace cfgprof {

/// Whether `path` is the side database of this run of `database`.
bool is_side_database(const std::string& path, const std::string& database, std::string_view run);

/// A temporary database next to one that stays locked. A run writes here instead, and merges it back when it can.
class SideDatabase {
 public:
  /// No file is made until `writer` is called.
  SideDatabase(std::string database, std::string_view run);
  SideDatabase(const SideDatabase&) = delete;
  SideDatabase& operator=(const SideDatabase&) = delete;
  ~SideDatabase();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool exists() const { return exists_; }
  Result<SqliteWriter*> writer();
  /// Adds it to the main database, and deletes it. A failure leaves both unchanged.
  Result<> merge_back();
  /// Merges, and logs, the side databases that finished runs of this user or of the database's owner left behind.
  void merge_orphans() const;
  /// The message for a run that has to leave the file behind: why, and how to merge it.
  [[nodiscard]] std::string advice(bool was_locked = true) const;

 private:
  std::string database_;
  std::string path_;
  FileDescriptor in_use_;  // its lock tells other runs that this is no orphan
  std::optional<SqliteWriter> writer_;
  bool exists_ = false;
};

/// A side database for a process that will be confined, and can then create no file next to the database.
class ReservedSideDatabase {
 public:
  /// Call it before the confinement. Nothing shows in the folder until `fill`, which also reports any failure of this.
  explicit ReservedSideDatabase(const std::string& database);

  /// Has `write` make the database in the folder for temporary files, and copies it to its place.
  Result<> fill(const std::function<Result<>(SqliteWriter&)>& write);
  [[nodiscard]] std::string advice(bool was_locked) const { return names_.advice(was_locked); }

 private:
  SideDatabase names_;
  Result<OutputFile> file_;
};

}  // namespace cfgprof
