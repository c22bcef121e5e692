#include "storage/ship/function_uploader.h"

#include <fmt/format.h>

#include <vector>

#include "storage/ship/shipment_encoder.h"
#include "storage/sqlite/selected_evidence.h"

namespace cfgprof {
namespace {

constexpr std::int64_t kMaxFunctionsPerInsert = 5000;
constexpr std::size_t kMaxFunctionBytesPerInsert = std::size_t{2} << 20;

}  // namespace

Result<bool> FunctionUploader::upload_some(Connection& database, ClickHouseClient& client, bool with_code) {
  ASSIGN_OR_RETURN(const auto day, database.find_integer("SELECT max(day) FROM outbox_functions"));
  if (!day) return false;
  if (std::exchange(day_, *day) != *day) forget();

  std::vector<std::pair<std::int64_t, std::int64_t>> taken;
  std::vector<ShippedFunction> functions;
  std::size_t bytes = 0;
  std::map<std::int64_t, std::uint64_t> keys;
  RETURN_IF_ERROR(database.each_row(
      fmt::format("SELECT {}, id, code_hash, start, name, iif(?, code, NULL) FROM outbox_functions "
                  "CROSS JOIN functions USING (module, start) CROSS JOIN modules ON id = module WHERE day = ? LIMIT ?",
                  kModuleColumns),
      {with_code ? 1L : 0L, day_, kMaxFunctionsPerInsert}, [&](const SqlRow& row) {
        if (bytes >= kMaxFunctionBytesPerInsert) return;
        taken.emplace_back(row.integer(5), row.integer(7));
        const auto [key, is_new] = keys.try_emplace(row.integer(5));
        if (is_new) key->second = module_key({module_in(row), row.text(6)});
        const FileOffset start{row.count(7)};
        if (sent_.contains({key->second, start})) return;
        functions.push_back({key->second, start, row.text(8), row.copy_of_blob(9)});
        bytes += functions.back().name.size() + functions.back().packed_code.size();
      }));
  if (!functions.empty())
    RETURN_IF_ERROR(client.insert(encode_functions(functions, Timestamp(std::chrono::days(day_)))));
  for (const ShippedFunction& function : functions) sent_.emplace(function.module, function.start);
  RETURN_IF_ERROR(database.transaction([&]() -> Result<> {
    for (const auto& [module, start] : taken) {
      RETURN_IF_ERROR(database.run("DELETE FROM outbox_functions WHERE module = ? AND start = ?", {module, start}));
    }
    return {};
  }));
  return !taken.empty();
}

}  // namespace cfgprof
