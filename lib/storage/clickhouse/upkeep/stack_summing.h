#pragma once

#include "storage/clickhouse/selected_rows.h"

namespace cfgprof {

/// Inserts one tree for each series in `from`, as the roll-up `id` of that day. The server cannot sum trees, so they
/// are downloaded, some series at a time.
Result<> insert_summed_stacks(ClickHouseClient& client, const FleetRows& from, TimeRange day, std::uint64_t id);

}  // namespace cfgprof
