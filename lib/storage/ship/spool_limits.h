#pragma once

#include <cstdint>

#include "base/time.h"
#include "storage/sqlite/connection.h"

// The only ways in which samples leave the spool unshipped. Each counts them in `shipping.lost`.

namespace cfgprof {

/// The outbox's share of a database's size limit.
constexpr std::uint64_t max_outbox_bytes(std::uint64_t max_database_bytes) { return max_database_bytes / 4; }

/// Gives up the oldest shipments, but never the newest, until the rest fit. Returns their samples.
Result<std::uint64_t> hold_outbox_size(Connection& database, std::uint64_t max_bytes);
/// Gives up the shipments and flushes from before `cutoff`. Returns their samples.
Result<std::uint64_t> hold_spool_age(Connection& database, Timestamp cutoff);
/// The flush stays in the database.
Result<> give_up_flush(Connection& database, std::int64_t window);

}  // namespace cfgprof
