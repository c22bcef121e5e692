#pragma once

#include "storage/rows/packed_rows.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

/// What the blobs in the table `evidence` that can be summed into one have in common, besides their window.
struct BlobKey {
  std::int64_t series = 0;
  std::int64_t module = 0;
  std::string kind;
  std::int64_t other_module = 0;
};

/// For the columns `first_offset` and `last_offset`. SQLite's integers are signed, and this keeps the order.
inline std::int64_t sql_offset(FileOffset offset) {
  return static_cast<std::int64_t>(std::min<std::uint64_t>(raw(offset), INT64_MAX));
}

inline Result<> insert_rows(Connection& database, std::int64_t window, const BlobKey& key, const PackedRows& rows,
                            const std::optional<Bytes>& by_function = std::nullopt) {
  return database.run("INSERT INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                      {window, key.series, key.module, key.kind, key.other_module, sql_count(rows.total.count),
                       rows.total.weight, ByteView(rows.bytes), sql_offset(rows.first), sql_offset(rows.last),
                       by_function ? SqlValue(ByteView(*by_function)) : SqlValue(std::monostate())});
}

}  // namespace cfgprof
