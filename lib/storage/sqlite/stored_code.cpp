#include "storage/sqlite/stored_code.h"

#include <filesystem>

#include "base/files/file.h"
#include "base/files/path.h"

namespace cfgprof {

Result<bool> holds_code(Connection& database, const Module& module, const std::string& code_hash,
                        std::uint64_t file_size) {
  const std::string identity_by_hash = identity_from_content(code_hash);
  ASSIGN_OR_RETURN(
      const auto found,
      database.find_integer("SELECT id FROM modules WHERE identity IN (?, ?) AND code_hash = ? AND file_size >= ?",
                            {module.identity, identity_by_hash, code_hash, sql_count(file_size)}));
  return found.has_value();
}

Result<> check_room_for_code(Connection& database, std::uint64_t bytes) {
  constexpr std::uint64_t kRoomForSamples = std::uint64_t{512} << 10;
  const std::string path = real_path(database.path());
  std::error_code error;
  const std::filesystem::space_info disk = std::filesystem::space(path, error);
  if (error || disk.capacity == 0) return {};
  // The next checkpoint will copy the WAL into the main file.
  const std::uintmax_t log_size = std::filesystem::file_size(path + kWalSuffix, error);
  const std::uint64_t needed = bytes + kRoomForSamples + (error ? 0 : log_size);
  if (disk.available >= needed) return {};
  ASSIGN_OR_RETURN(const std::uint64_t reusable,
                   database.integer("SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"));
  if (disk.available + reusable >= needed) return {};
  return Failure(Error{fmt::format("no room in the database {}; free at least {} MB of disk space", database.path(),
                                   ((needed - disk.available - reusable) / 1'000'000) + 1),
                       ENOSPC});
}

Result<> discard_unfinished_code(Connection& database, const Module& module, std::uint64_t file_size) {
  // One chunk in each transaction, since the disk may have no space for a long WAL.
  while (true) {
    ASSIGN_OR_RETURN(const auto deleted,
                     database.find_integer("DELETE FROM code WHERE rowid = (SELECT code.rowid FROM code "
                                           "JOIN modules ON module = id WHERE identity = ?1 AND code.file_size = ?2 "
                                           "AND modules.file_size IS NOT ?2 LIMIT 1) RETURNING 1",
                                           {module.identity, sql_count(file_size)}));
    if (!deleted) return {};
    RETURN_IF_ERROR(database.script("PRAGMA incremental_vacuum(512)"));
  }
}

Result<> queue_code_for_upload(Connection& database, const Module& module) {
  return database.run(
      "INSERT OR IGNORE INTO outbox_code SELECT modules.id FROM modules, shipping WHERE identity = ? "
      "AND EXISTS (SELECT 1 FROM evidence WHERE module = modules.id)",
      {module.identity});
}

}  // namespace cfgprof
