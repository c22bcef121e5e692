#pragma once

#include "base/time.h"
#include "storage/clickhouse/client.h"

namespace cfgprof {

/// Sums the periods that have ended, unless their sums are up to date. Works on the whole cluster, and returns their
/// number.
Result<std::size_t> sum_fleet_periods(ClickHouseClient& client);

/// Drops from this one server the sums that no report has chosen for `grace`, and those of periods that begin before
/// `first_kept`. `suffix` is that of its own tables.
Result<> drop_unused_sums(ClickHouseClient& client, std::string_view suffix, Nanoseconds grace, Timestamp first_kept);

}  // namespace cfgprof
