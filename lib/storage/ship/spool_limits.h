#pragma once

#include <cstdint>

#include "base/time.h"
#include "storage/sqlite/connection.h"

// The only ways in which samples leave the spool unshipped. Each counts them in `shipping.lost`.

namespace cfgprof {

/// The spool's share of a database's size limit.
constexpr std::uint64_t spool_share_of(std::uint64_t max_database_bytes) { return max_database_bytes / 4; }

/// Drops the oldest shipments, but never the newest, until the rest fit. Returns the number of samples lost.
Result<std::uint64_t> drop_shipments_over_size(Connection& database, std::uint64_t max_bytes);
/// Drops the shipments and flushes from before `cutoff`. Returns the number of samples lost. Call it in a transaction.
Result<std::uint64_t> drop_unshipped_before(Connection& database, Timestamp cutoff);
/// Takes a flush off the queue. Its samples stay in the database.
Result<> drop_unshipped_flush(Connection& database, std::int64_t window);

}  // namespace cfgprof
