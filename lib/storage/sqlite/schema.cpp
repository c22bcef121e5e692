#include "storage/sqlite/schema.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>
#include <tuple>

#include "base/files/file.h"
#include "base/files/path.h"
#include "embedded.h"
#include "storage/rows/code_chunks.h"
#include "storage/sqlite/side_files.h"

namespace cfgprof {
namespace {

constexpr std::int64_t kApplicationId = 0x43464750;  // "CFGP"

/// The schema version, or 0 for an empty file. Fails for a foreign or newer database.
Result<std::size_t> checked_version(Connection& database, Migrations migrations) {
  std::int64_t application = 0;
  std::int64_t version = 0;
  std::int64_t objects = 0;
  // One statement, so that another process's migration cannot happen between the three reads.
  RETURN_IF_ERROR(
      database.each_row("SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) "
                        "FROM pragma_application_id, pragma_user_version",
                        {}, [&](const SqlRow& row) {
                          application = row.integer(0);
                          version = row.integer(1);
                          objects = row.integer(2);
                        }));
  if (application == 0 && version == 0 && objects == 0) return 0;
  if (application != kApplicationId || version < 1) {
    return fail("{} is another program's SQLite database; name one that cfgprof made, or a new file to write",
                database.path());
  }
  if (version > std::ssize(migrations)) {
    return fail("{} was written by a newer cfgprof (schema version {}; this one knows up to {}); upgrade cfgprof",
                database.path(), version, migrations.size());
  }
  return version;
}

/// For infer_from_version_2.sql, since SQL cannot decompress the stored code.
void define_elf_architecture(Connection& database) {
  database.define_function("elf_architecture",
                           [](ByteView chunk) { return name_of(architecture_in_first_chunk(chunk)); });
}

Result<> migrate(Connection& database, Migrations migrations) {
  define_elf_architecture(database);
  return database.transaction([&]() -> Result<> {
    // Another writer may have migrated it while we waited for the lock.
    ASSIGN_OR_RETURN(const std::size_t version, checked_version(database, migrations));
    for (const std::string_view step : migrations.subspan(version)) RETURN_IF_ERROR(database.script(std::string(step)));
    return database.script(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, migrations.size()));
  });
}

Result<> switch_to_wal(Connection& database) {
  // When two processes do this at once, SQLite refuses one without waiting.
  constexpr int kMaxTries = 50;
  for (int tried = 1;; ++tried) {
    Result<> result = database.script("PRAGMA journal_mode = WAL");
    if (result || result.error().system_code != EBUSY || tried == kMaxTries) return result;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace

Migrations current_migrations() {
  static const std::string kToVersion3 = fmt::format("{}{}", embedded::infer_from_version_2(), embedded::schema_003());
  static const std::array kScripts{embedded::schema_001(), embedded::schema_002(), std::string_view(kToVersion3)};
  return kScripts;
}

Result<Connection> open_for_writing(const std::string& path, Migrations migrations) {
  ASSIGN_OR_RETURN(Connection database, Connection::open(path, Connection::Access::Write));
  ASSIGN_OR_RETURN(const std::size_t version, checked_version(database, migrations));
  // auto_vacuum must be set before anything is written, or it silently stays off.
  if (version == 0) RETURN_IF_ERROR(database.script("PRAGMA auto_vacuum = INCREMENTAL"));
  RETURN_IF_ERROR(switch_to_wal(database));
  RETURN_IF_ERROR(database.script("PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4194304"));
  // Foreign keys are still off, so that a migration can recreate a table.
  if (version < migrations.size()) RETURN_IF_ERROR(migrate(database, migrations));
  protect_database_files(path, version == 0);
  RETURN_IF_ERROR(database.script("PRAGMA foreign_keys = ON"));
  return database;
}

Result<Connection> open_for_reading(const std::string& path, Migrations migrations) {
  ASSIGN_OR_RETURN(Connection database, Connection::open(path, Connection::Access::Read));
  ASSIGN_OR_RETURN(const std::size_t version, checked_version(database, migrations));
  if (version == migrations.size()) return database;
  if (version == 2) {
    define_elf_architecture(database);
    RETURN_IF_ERROR(database.script(fmt::format("{}{}", embedded::infer_from_version_2(), embedded::read_version_2())));
    return database;
  }
  ASSIGN_OR_RETURN(Connection copy, database.temporary_copy());
  RETURN_IF_ERROR(migrate(copy, migrations));
  return copy;
}

void remove_if_unused(const std::string& path) {
  const std::string file = real_path(path);
  if (::access(file.c_str(), F_OK) != 0) return;
  Result<Connection> database = Connection::open(file, Connection::Access::Write);
  // In WAL mode every open connection holds a shared lock, so the exclusive lock proves that there is no other. A
  // writer that was killed takes a moment to release its lock, and may not have made the tables yet.
  if (!database || !database->script("PRAGMA busy_timeout = 500; PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE"))
    return;
  if (database->integer("SELECT count(*) FROM sqlite_schema") == 0 ||
      database->integer("SELECT (SELECT count(*) FROM runs) + (SELECT count(file_size) FROM modules)") == 0) {
    remove_database_files(file);
  }
}

Result<FileDescriptor> prepare_confined_writing(const std::string& path) {
  return open_for_writing(path).map([&](const Connection& /*open meanwhile*/) { return keep_side_files(path); });
}

FileDescriptor prepare_confined_reading(const std::string& path) {
  const std::string real = real_path(path);
  FileDescriptor lock = keep_side_files(real);
  const auto exists = [](const std::string& side) { return ::access(side.c_str(), F_OK) == 0; };
  if (std::ranges::all_of(side_files_beside(real), exists)) return lock;
  if (Result<Connection> file = Connection::open(real, Connection::Access::Read)) {
    std::ignore = file->run("PRAGMA user_version");  // SQLite creates the side files on reading the header
  }
  return lock;
}

}  // namespace cfgprof
