#include "storage/sqlite/connection.h"

#include <fcntl.h>
#include <grp.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <limits>
#include <system_error>
#include <thread>

#include "base/confinement/confinement.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/files/private_file.h"

namespace cfgprof {
namespace {

struct Binder {
  sqlite3_stmt* statement;
  int position;

  int operator()(std::int64_t value) const { return sqlite3_bind_int64(statement, position, value); }
  int operator()(double value) const { return sqlite3_bind_double(statement, position, value); }
  int operator()(std::monostate /*null*/) const { return sqlite3_bind_null(statement, position); }
  // A null pointer would bind NULL, not an empty value.
  int operator()(std::string_view value) const {
    return sqlite3_bind_text64(statement, position, value.empty() ? "" : value.data(), value.size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  }
  int operator()(ByteView value) const {
    if (value.empty()) return sqlite3_bind_zeroblob(statement, position, 0);
    return sqlite3_bind_blob64(statement, position, value.data(), value.size(), SQLITE_STATIC);
  }
};

/// As a URI, no path can be mistaken for ":memory:" or for options.
std::string uri_of(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "file:./";
  for (const char each : path) {
    uri += each == '%' || each == '?' || each == '#' ? fmt::format("%{:02x}", each) : std::string(1, each);
  }
  return uri;
}

enum class SideFiles : std::uint8_t { Usable, OnlyWal, None };

/// Reading a database in WAL mode needs its side files, `-wal` and `-shm`. We cannot create them in a read-only folder
/// or in a confined reader. But if one is missing, no writer has the database open, so it can be read without them.
SideFiles side_files_of(const std::string& name) {
  const std::string path = real_path(name);  // SQLite follows links before it names the side files
  const std::size_t slash = path.rfind('/');
  const std::string folder = slash == std::string::npos ? "." : path.substr(0, slash + 1);
  if (!is_confined_reader() && ::access(folder.c_str(), W_OK) == 0) return SideFiles::Usable;
  if (::access((path + kWalSuffix).c_str(), F_OK) != 0) return SideFiles::None;
  return ::access((path + kWalIndexSuffix).c_str(), F_OK) == 0 ? SideFiles::Usable : SideFiles::OnlyWal;
}

/// The group that the user must join to read this file, or to enter its folder. Absent if no group would help.
std::optional<std::string> group_with_access(const std::string& path) {
  struct stat status{};
  const bool found =
      ::stat(path.c_str(), &status) == 0 || ::stat(std::filesystem::path(path).parent_path().c_str(), &status) == 0;
  if (!found || (status.st_mode & S_IRGRP) == 0 || status.st_gid == 0 || ::group_member(status.st_gid) != 0)
    return std::nullopt;
  group entry{};
  group* known = nullptr;
  std::array<char, 16'384> text{};
  ::getgrgid_r(status.st_gid, &entry, text.data(), text.size(), &known);
  return known != nullptr ? known->gr_name : std::to_string(status.st_gid);
}

/// Until a starting writer has rebuilt the WAL index, SQLite refuses readers that cannot write the `-shm` file, and
/// ignores their busy timeout. That happens only as a read begins, so a retry repeats no row.
template <typename Attempt>
int retry_during_wal_recovery(sqlite3* database, const Attempt& attempt) {
  constexpr std::chrono::milliseconds kPause{2};
  for (auto left = Connection::kDefaultBusyTimeout / kPause;; --left) {
    const int code = attempt();
    if (code != SQLITE_READONLY || sqlite3_extended_errcode(database) != SQLITE_READONLY_RECOVERY || left == 0)
      return code;
    std::this_thread::sleep_for(kPause);
  }
}

}  // namespace

std::int64_t sql_count(std::uint64_t count) {
  return static_cast<std::int64_t>(std::min<std::uint64_t>(count, std::numeric_limits<std::int64_t>::max()));
}

Result<> refuse_url(std::string_view path) {
  if (path.find("://") == std::string_view::npos) return {};
  return fail(
      "the database must be a file here, not a URL; only cfgprofd ships to ClickHouse, see "
      "docs/reference/production/fleet.md");
}

bool SqlRow::is_null(int column) const { return sqlite3_column_type(statement_, column) == SQLITE_NULL; }
std::int64_t SqlRow::integer(int column) const { return sqlite3_column_int64(statement_, column); }
double SqlRow::real(int column) const { return sqlite3_column_double(statement_, column); }
ByteView SqlRow::blob(int column) const {
  const auto* bytes = static_cast<const std::uint8_t*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Bytes SqlRow::copy_of_blob(int column) const {
  const ByteView bytes = blob(column);
  return {bytes.begin(), bytes.end()};
}

SqlValue SqlRow::value(int column) const {
  switch (sqlite3_column_type(statement_, column)) {
    case SQLITE_INTEGER:
      return integer(column);
    case SQLITE_FLOAT:
      return real(column);
    case SQLITE_TEXT:
      return as_text(blob(column));
    case SQLITE_BLOB:
      return blob(column);
    default:
      return std::monostate();
  }
}

SqlValues SqlRow::values() const {
  SqlValues all;
  for (int column = 0; column < sqlite3_column_count(statement_); ++column) all.push_back(value(column));
  return all;
}

void Connection::Close::operator()(sqlite3* database) const {
  // SQLite checkpoints on close only if no other program has the database open, and `serve` keeps it open for days.
  // Without this checkpoint, a copy of the main file would lack the last run.
  if (sqlite3_db_readonly(database, "main") == 0) {
    sqlite3_busy_timeout(database, 0);
    sqlite3_wal_checkpoint_v2(database, "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  }
  sqlite3_close_v2(database);
}
void Connection::Close::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Result<Connection> Connection::open(const std::string& path, Access access) {
  RETURN_IF_ERROR(refuse_url(path));
  if (struct stat status{}; ::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    return fail("{} is not a regular file; give the name of a database file", path);
  }
  Connection connection(path);
  if (access == Access::Read) {
    if (::faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) != 0 && errno == EACCES) {
      if (const std::optional<std::string> group = group_with_access(path)) {
        return fail(
            "permission denied: only the group {1} may read the database {0}; join it with `sudo usermod -aG {1} "
            "$USER`, and log in again",
            path, *group);
      }
    }
    RETURN_IF_ERROR(connection.connect_to_read());
    return connection;
  }
  // The file is private, since it will hold the code and data of programs that other users may not read.
  if (const Result<> created = create_private_file(path); !created) {
    return Failure(Error{fmt::format("cannot open the database {}: {}", path, created.error().message), EIO});
  }
  RETURN_IF_ERROR(connection.connect(uri_of(path), SQLITE_OPEN_READWRITE));
  if (sqlite3_db_readonly(connection.database_.get(), "main") == 1) {
    const bool is_mount = ::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0 && errno == EROFS;
    return fail("cannot write the database {}: {}; choose another file with --db", path,
                is_mount ? "its file system is read-only" : "it is read-only for this user");
  }
  // Keep the side files on close: readers who may not write the folder cannot create them.
  int persist = 1;
  sqlite3_file_control(connection.database_.get(), "main", SQLITE_FCNTL_PERSIST_WAL, &persist);
  return connection;
}

Result<> Connection::connect(const std::string& name, int flags) {
  sqlite3* database = nullptr;
  const int code = sqlite3_open_v2(name.c_str(), &database, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(database);
  if (code != SQLITE_OK) return last_error();
  set_busy_timeout(kDefaultBusyTimeout);
  return {};
}

Result<> Connection::connect_to_read() {
  const SideFiles side_files = side_files_of(path_);
  if (side_files != SideFiles::OnlyWal) {
    return connect(uri_of(path_) + (side_files == SideFiles::None ? "?immutable=1" : ""), SQLITE_OPEN_READONLY);
  }
  // `immutable` would ignore the WAL, and so the last writes. In exclusive mode SQLite indexes the WAL in memory, and
  // the VFS `unix-none` grants that mode to a read-only file.
  RETURN_IF_ERROR(connect(uri_of(path_) + "?vfs=unix-none", SQLITE_OPEN_READONLY));
  sqlite3_db_config(database_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  return script("PRAGMA locking_mode = EXCLUSIVE");
}

void Connection::set_busy_timeout(std::chrono::milliseconds timeout) {
  sqlite3_busy_timeout(database_.get(), static_cast<int>(timeout.count()));
}

Result<Connection> Connection::temporary_copy() {
  Connection copy(path_);
  RETURN_IF_ERROR(copy.connect("", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE));
  sqlite3_backup* backup = sqlite3_backup_init(copy.database_.get(), "main", database_.get(), "main");
  if (backup == nullptr) return copy.last_error();
  sqlite3_backup_step(backup, -1);
  if (sqlite3_backup_finish(backup) != SQLITE_OK) return copy.last_error();
  ASSIGN_OR_RETURN(copy.original_, file_state());
  return copy;
}

Result<Connection::FileState> Connection::file_state() {
  if (original_) return *original_;
  ASSIGN_OR_RETURN(const auto bytes, integer("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"));
  ASSIGN_OR_RETURN(const auto version, integer("PRAGMA user_version"));
  return FileState{static_cast<std::uint64_t>(bytes), static_cast<int>(version)};
}

void Connection::define_function(const char* name, std::string_view (*function)(ByteView)) {
  const auto call = [](sqlite3_context* context, int /*one*/, sqlite3_value** arguments) {
    const auto* bytes = static_cast<const std::uint8_t*>(sqlite3_value_blob(*arguments));
    const std::string result(reinterpret_cast<decltype(function)>(sqlite3_user_data(context))(
        {bytes, static_cast<std::size_t>(sqlite3_value_bytes(*arguments))}));
    sqlite3_result_text(context, result.c_str(), -1, SQLITE_TRANSIENT);
  };
  sqlite3_create_function(database_.get(), name, 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                          reinterpret_cast<void*>(function), call, nullptr, nullptr);
}

Result<> Connection::script(const std::string& sql) {
  if (sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) return last_error();
  return {};
}

Result<sqlite3_stmt*> Connection::prepared(std::string_view sql) {
  if (const auto found = statements_.find(sql); found != statements_.end()) return found->second.get();
  sqlite3_stmt* statement = nullptr;
  const auto prepare = [&] {
    return sqlite3_prepare_v2(database_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr);
  };
  if (retry_during_wal_recovery(database_.get(), prepare) != SQLITE_OK) return last_error();
  statements_[std::string(sql)].reset(statement);
  return statement;
}

Result<> Connection::each_row(std::string_view sql, const SqlValues& values, const RowVisitor& visit) {
  ASSIGN_OR_RETURN(sqlite3_stmt* const statement, prepared(sql));
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_reset)> reset_at_end(statement, sqlite3_reset);
  int position = 0;
  for (const SqlValue& value : values) {
    if (std::visit(Binder{statement, ++position}, value) != SQLITE_OK) return last_error();
  }
  while (true) {
    const int code = retry_during_wal_recovery(database_.get(), [&] { return sqlite3_step(statement); });
    if (code == SQLITE_DONE) return {};
    if (code != SQLITE_ROW) return last_error();
    if (visit) RETURN_IF_ERROR(visit(SqlRow(statement)));
  }
}

Result<std::vector<std::int64_t>> Connection::integers(std::string_view sql, const SqlValues& values) {
  std::vector<std::int64_t> all;
  RETURN_IF_ERROR(each_row(sql, values, [&](const SqlRow& row) { all.push_back(row.integer(0)); }));
  return all;
}

Result<std::optional<std::int64_t>> Connection::find_integer(std::string_view sql, const SqlValues& values) {
  std::optional<std::int64_t> found;
  RETURN_IF_ERROR(each_row(sql, values, [&](const SqlRow& row) {
    if (!row.is_null(0)) found = row.integer(0);
  }));
  return found;
}

Result<std::int64_t> Connection::integer(std::string_view sql, const SqlValues& values) {
  ASSIGN_OR_RETURN(const std::optional<std::int64_t> found, find_integer(sql, values));
  if (!found) return damaged("a row is missing");
  return *found;
}

Result<> Connection::transaction(const std::function<Result<>()>& body) {
  if (sqlite3_get_autocommit(database_.get()) == 0) return body();
  // Take the write lock now: a read transaction that later writes can fail as busy without waiting.
  RETURN_IF_ERROR(run("BEGIN IMMEDIATE"));
  Result<> result = body().and_then([&] { return run("COMMIT"); });
  if (!result) std::ignore = run("ROLLBACK");  // fails only if SQLite has rolled back already
  return result;
}

Failure Connection::damaged(std::string_view what) const {
  return fail("the database {} is damaged ({}); restore it from a copy, or record into a new file", path_, what);
}

Failure Connection::last_error() const {
  Error error = describe_last_error().value();
  error.system_code = sqlite3_errcode(database_.get()) == SQLITE_BUSY ? EBUSY : EIO;
  return Failure(std::move(error));
}

Failure Connection::describe_last_error() const {
  const int system_code = sqlite3_system_errno(database_.get());
  const std::string_view message = sqlite3_errmsg(database_.get());
  switch (sqlite3_errcode(database_.get())) {
    case SQLITE_NOTADB:
      return fail("{} is not a cfgprof database; name one that cfgprof made, or a new file to write", path_);
    case SQLITE_CORRUPT:
      return damaged(message);
    case SQLITE_BUSY:
      return fail("the database {} is locked by another program; try again when that has finished", path_);
    case SQLITE_FULL:
      return fail("no room to write the database {}; free some disk space", path_);
    case SQLITE_READONLY:
      return fail("cannot write the database {} or its folder; choose another file with --db", path_);
    case SQLITE_CANTOPEN:
      return fail_with_code(system_code, "cannot open the database " + path_);
    case SQLITE_IOERR:
      if (sqlite3_extended_errcode(database_.get()) == SQLITE_IOERR_GETTEMPPATH) {
        return fail("the database {} needs a temporary file; set TMPDIR to a folder that can be written", path_);
      }
      // SQLite does not always keep the cause of a failed write.
      if (sqlite3_db_readonly(database_.get(), "main") == 0 &&
          ::faccessat(AT_FDCWD, path_.c_str(), W_OK, AT_EACCESS) != 0 && (errno == EROFS || errno == EPERM)) {
        return fail("the database {} has become read-only; check its file system and its attributes", path_);
      }
      return fail("cannot use the database {}: {}; check free space, quotas and the file size limit", path_,
                  system_code != 0 ? std::generic_category().message(system_code) : std::string(message));
    default:
      return fail("database {}: {}", path_, message);
  }
}

}  // namespace cfgprof
