#pragma once

#include "base/time.h"
#include "storage/clickhouse/client.h"

namespace cfgprof {

// `suffix` is that of the tables which hold this one server's rows.

/// In the days that ended at least `min_age` ago, sums the shipments that no roll-up holds yet into one set of rows for
/// each series. A day waits for `grace` after its last roll-up. Works on the whole cluster, and returns the number of
/// days.
Result<std::size_t> roll_up_host_days(ClickHouseClient& client, std::string_view suffix, Nanoseconds min_age,
                                      Nanoseconds grace);

/// Deletes from this one server the rows that roll-ups have replaced for at least `grace`, in which the reports that
/// began before them can end. Returns the number of days.
Result<std::size_t> delete_replaced_rows(ClickHouseClient& client, std::string_view suffix, Nanoseconds grace);

}  // namespace cfgprof
