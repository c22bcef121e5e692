#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "base/bytes/bytes.h"
#include "base/result.h"
#include "base/time.h"

struct sqlite3;
struct sqlite3_stmt;

namespace cfgprof {

/// `std::monostate` is NULL.
using SqlValue = std::variant<std::int64_t, double, std::string_view, ByteView, std::monostate>;
using SqlValues = std::vector<SqlValue>;

/// Saturates, since SQLite's integers are signed.
std::int64_t sql_count(std::uint64_t count);
inline std::int64_t sql_time(Timestamp time) { return time.time_since_epoch().count(); }

/// Fails if `path` is a URL. The message does not quote it, since it may hold a password.
Result<> refuse_url(std::string_view path);

/// A result row, valid during the call that it is passed to.
class SqlRow {
 public:
  explicit SqlRow(sqlite3_stmt* statement) : statement_(statement) {}

  [[nodiscard]] bool is_null(int column) const;
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] std::uint64_t count(int column) const { return static_cast<std::uint64_t>(integer(column)); }
  [[nodiscard]] Timestamp time(int column) const { return Timestamp(Nanoseconds(integer(column))); }
  [[nodiscard]] double real(int column) const;
  [[nodiscard]] ByteView blob(int column) const;
  [[nodiscard]] Bytes copy_of_blob(int column) const;
  [[nodiscard]] std::string text(int column) const { return std::string(as_text(blob(column))); }
  [[nodiscard]] SqlValue value(int column) const;
  [[nodiscard]] SqlValues values() const;

 private:
  sqlite3_stmt* statement_;
};

/// An SQLite connection, for one thread at a time. Its errors name the file and the remedy; their `system_code` is
/// EBUSY for a lock and otherwise EIO.
class Connection {
 public:
  enum class Access : std::uint8_t { Read, Write };
  using RowVisitor = std::function<Result<>(const SqlRow&)>;
  struct FileState {
    std::uint64_t bytes = 0;
    int schema_version = 0;
  };

  static constexpr std::chrono::seconds kDefaultBusyTimeout{10};

  static Result<Connection> open(const std::string& path, Access access);
  /// A private, writable copy that vanishes when closed.
  Result<Connection> temporary_copy();
  /// A temporary copy gives the state that the original file had when it was copied.
  Result<FileState> file_state();

  /// How long a statement waits for another connection's lock.
  void set_busy_timeout(std::chrono::milliseconds timeout);

  /// Makes `name(blob)` available to this connection's SQL.
  void define_function(const char* name, std::string_view (*function)(ByteView));

  /// Runs several statements, with no parameters.
  Result<> script(const std::string& sql);
  Result<> run(std::string_view sql, const SqlValues& values = {}) { return each_row(sql, values, {}); }
  Result<> each_row(std::string_view sql, const SqlValues& values, const RowVisitor& visit);
  /// For a visitor that cannot fail.
  template <typename Visit>
    requires std::is_void_v<std::invoke_result_t<Visit, const SqlRow&>>
  Result<> each_row(std::string_view sql, const SqlValues& values, Visit visit) {
    return each_row(sql, values, [&](const SqlRow& row) {
      visit(row);
      return Result<>();
    });
  }
  /// The first column of every row.
  Result<std::vector<std::int64_t>> integers(std::string_view sql, const SqlValues& values = {});
  /// The first column of the last row; absent if there is no row, or it is NULL.
  Result<std::optional<std::int64_t>> find_integer(std::string_view sql, const SqlValues& values = {});
  /// Likewise, but a missing value means that the database is damaged.
  Result<std::int64_t> integer(std::string_view sql, const SqlValues& values = {});
  /// Commits if `body` succeeds, and otherwise rolls back. A nested call joins the outer transaction.
  Result<> transaction(const std::function<Result<>()>& body);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// The error to return when stored data is malformed.
  [[nodiscard]] Failure damaged(std::string_view what) const;

 private:
  struct Close {
    void operator()(sqlite3* database) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  explicit Connection(std::string path) : path_(std::move(path)) {}
  Result<> connect(const std::string& name, int flags);
  Result<> connect_to_read();
  Result<sqlite3_stmt*> prepared(std::string_view sql);
  [[nodiscard]] Failure last_error() const;
  [[nodiscard]] Failure describe_last_error() const;

  std::string path_;
  std::optional<FileState> original_;
  std::unique_ptr<sqlite3, Close> database_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, Close>, std::less<>> statements_;
};

}  // namespace cfgprof
