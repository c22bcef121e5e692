#include "storage/sqlite/stored_functions.h"

#include <fmt/format.h>

#include <algorithm>

#include "storage/rows/packed_functions.h"
#include "storage/sqlite/upkeep/roll_up.h"

namespace cfgprof {
namespace {

constexpr std::int64_t kUsedForGood = INT64_MAX;
constexpr std::int64_t kMaxFunctionsPerDelete = 1000;

}  // namespace

Result<> store_functions(Connection& database, std::int64_t module, std::span<const NamedFunction> functions,
                         std::optional<Timestamp> last_use) {
  using namespace std::chrono_literals;
  // The extra hour is for a roll-up across a change of time zone, which can move the start of a window forward.
  const std::int64_t until = last_use ? sql_time(std::chrono::ceil<std::chrono::hours>(*last_use) + 1h) : kUsedForGood;
  std::vector<std::int64_t> starts(functions.size());
  std::ranges::transform(functions, starts.begin(),
                         [](const NamedFunction& each) { return sql_count(raw(each.start)); });
  const std::string list = fmt::format("[{}]", fmt::join(starts, ","));
  ASSIGN_OR_RETURN(const auto outdated,
                   database.integers("SELECT key FROM json_each(?) WHERE NOT EXISTS (SELECT 1 FROM functions "
                                     "WHERE module = ? AND start = value AND used_until >= ?)",
                                     {list, module, until}));
  for (const std::int64_t position : outdated) {
    const NamedFunction& function = functions[position];
    ASSIGN_OR_RETURN(const auto known,
                     database.find_integer("UPDATE functions SET used_until = ? WHERE module = ? AND start = ? "
                                           "RETURNING 1",
                                           {until, module, starts[position]}));
    if (known) continue;
    const Bytes code = function.code ? pack_compiled_code(*function.code) : Bytes();
    RETURN_IF_ERROR(database.run(
        "INSERT INTO functions VALUES (?, ?, ?, ?, ?)",
        {module, starts[position], until, function.name, code.empty() ? SqlValue(std::monostate()) : ByteView(code)}));
  }
  return {};
}

Result<std::vector<NamedFunction>> read_stored_functions(Connection& database, const std::string& identity,
                                                         std::optional<Timestamp> since) {
  // A window is read whole, however long before `since` it began.
  ASSIGN_OR_RETURN(const std::int64_t first_start,
                   database.integer("SELECT coalesce(min(start_time), 0) FROM windows WHERE end_time > ?",
                                    {since ? sql_time(*since) : INT64_MIN}));
  std::vector<NamedFunction> functions;
  RETURN_IF_ERROR(database.each_row(
      "SELECT start, name, code FROM functions WHERE module = (SELECT id FROM modules WHERE identity = ?) "
      "AND used_until >= ? ORDER BY start",
      {identity, first_start}, [&](const SqlRow& row) -> Result<> {
        Result<NamedFunction> function = unpack_function(FileOffset{row.count(0)}, row.text(1), row.blob(2));
        if (!function) return database.damaged(function.error().message);
        functions.push_back(std::move(*function));
        return {};
      }));
  return functions;
}

Result<bool> delete_expired_functions(Connection& database) {
  // A shipment can outlive its windows, and its functions are uploaded after it.
  static const std::string kDelete = fmt::format(
      "DELETE FROM functions WHERE rowid IN (SELECT rowid FROM functions f "
      "WHERE used_until < (SELECT coalesce(min(start_time), ?) FROM windows WHERE {}) AND NOT EXISTS "
      "(SELECT 1 FROM outbox_functions, outbox WHERE module = f.module AND start = f.start) LIMIT ?) RETURNING 1",
      kIsDaemonWindow);
  ASSIGN_OR_RETURN(const auto deleted, database.find_integer(kDelete, {kUsedForGood, kMaxFunctionsPerDelete}));
  return deleted.has_value();
}

}  // namespace cfgprof
