#pragma once

#include <cstdint>
#include <string_view>

#include "base/time.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

/// What a rolled-up window spans, by the local clock: the values of `windows.level`.
enum class Period : std::uint8_t { Minute = 1, Hour = 2, Day = 3 };

/// An SQL condition on `windows`. Retention touches only these: what `record` and `import` stored is kept as it is.
constexpr std::string_view kIsDaemonWindow =
    "(level > 0 OR windows.run IN (SELECT id FROM runs WHERE program = 'cfgprofd'))";

/// An SQL condition on `windows`. These are not rolled up, since a shipment is named after the batches that it holds.
constexpr std::string_view kIsUnshipped = "(windows.id IN (SELECT time_window FROM unshipped))";

/// The minute, hour or day that holds `time`. It is in local time, so that `--since yesterday` falls on a boundary.
TimeRange period_around(Period period, Timestamp time);

/// Begins to sum the earliest shorter windows before `before` into the window of their period. False if there are none.
/// Call it in a transaction, and only when no other roll-up is under way.
Result<bool> begin_roll_up(Connection& database, Period period, Timestamp before);
/// Takes a bounded step of the roll-up that is under way. False if none is.
Result<bool> continue_roll_up(Connection& database);

}  // namespace cfgprof
