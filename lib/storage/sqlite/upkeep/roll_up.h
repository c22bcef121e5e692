#pragma once

#include <cstdint>
#include <string_view>

#include "base/time.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

/// What a rolled-up window spans, by the local clock: the values of `windows.level`.
enum class Period : std::uint8_t { Minute = 1, Hour = 2, Day = 3 };

/// An SQL condition on `windows`. What `record` and `import` stored was asked for, and stays as it is.
constexpr std::string_view kIsDaemonWindow =
    "(level > 0 OR windows.run IN (SELECT id FROM runs WHERE program = 'cfgprofd'))";

/// Another: the window waits to be shipped, under the names of its own batches.
constexpr std::string_view kIsUnshipped = "(windows.id IN (SELECT time_window FROM unshipped))";

/// Local, so that `--since yesterday` and dates fall on its bounds.
TimeRange period_around(Period period, Timestamp time);

/// Begins to move the earliest shorter windows that lie before `before` into the window of their period. False if there
/// is none left. Call it in a transaction, and only when no other move is under way.
Result<bool> begin_roll_up(Connection& database, Period period, Timestamp before);
/// Takes a bounded step of the move that is under way. False if none is.
Result<bool> continue_roll_up(Connection& database);

}  // namespace cfgprof
