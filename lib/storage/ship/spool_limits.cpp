#include "storage/ship/spool_limits.h"

#include <string_view>

namespace cfgprof {
namespace {

// `which` is a condition whose one parameter is `bound`.

Result<std::uint64_t> drop_shipments(Connection& database, std::string_view which, std::int64_t bound) {
  ASSIGN_OR_RETURN(const auto lost,
                   database.find_integer(fmt::format("SELECT sum(kept) FROM outbox WHERE {}", which), {bound}));
  if (!lost) return 0;
  // These shipments may have been reporting earlier losses. A later shipment must report those instead.
  RETURN_IF_ERROR(database.run(fmt::format("UPDATE shipping SET lost = lost + ?, lost_told = lost_told - "
                                           "(SELECT sum(outbox.lost_told) FROM outbox WHERE {})",
                                           which),
                               {*lost, bound}));
  RETURN_IF_ERROR(database.run(fmt::format("DELETE FROM outbox WHERE {}", which), {bound}));
  return *lost;
}

Result<std::uint64_t> drop_flushes(Connection& database, std::string_view which, std::int64_t bound) {
  const std::string chosen = fmt::format(
      "time_window IN (SELECT id FROM unshipped CROSS JOIN windows ON id = unshipped.time_window WHERE {})", which);
  ASSIGN_OR_RETURN(const auto lost, database.find_integer("SELECT sum(kept) FROM batches WHERE " + chosen, {bound}));
  if (!lost) return 0;
  RETURN_IF_ERROR(database.run("UPDATE shipping SET lost = lost + ?", {*lost}));
  RETURN_IF_ERROR(database.run("DELETE FROM unshipped WHERE " + chosen, {bound}));
  return *lost;
}

}  // namespace

Result<std::uint64_t> drop_shipments_over_size(Connection& database, std::uint64_t max_bytes) {
  ASSIGN_OR_RETURN(const auto last,
                   database.find_integer("SELECT max(id) FROM (SELECT id, sum(bytes) OVER (ORDER BY id DESC) AS total "
                                         "FROM outbox) WHERE total > ? AND id < (SELECT max(id) FROM outbox)",
                                         {sql_count(max_bytes)}));
  if (!last) return 0;
  std::uint64_t lost = 0;
  RETURN_IF_ERROR(database.transaction([&]() -> Result<> {
    ASSIGN_OR_RETURN(lost, drop_shipments(database, "outbox.id <= ?", *last));
    return {};
  }));
  return lost;
}

Result<std::uint64_t> drop_unshipped_before(Connection& database, Timestamp cutoff) {
  ASSIGN_OR_RETURN(const std::uint64_t packed, drop_shipments(database, "first_end < ?", sql_time(cutoff)));
  ASSIGN_OR_RETURN(const std::uint64_t unpacked, drop_flushes(database, "end_time < ?", sql_time(cutoff)));
  return packed + unpacked;
}

Result<> drop_unshipped_flush(Connection& database, std::int64_t window) {
  return drop_flushes(database, "id = ?", window).map([](std::uint64_t /*lost*/) {});
}

}  // namespace cfgprof
