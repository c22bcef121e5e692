#pragma once

#include <cstdint>
#include <string_view>

#include "model/time.h"
#include "store/connection.h"

namespace cfgprof {

/// What a rolled-up window spans, by the local clock: the values of `windows.level`.
enum class Period : std::uint8_t { Minute = 1, Hour = 2, Day = 3 };

/// An SQL condition on `windows`. What `record` and `import` stored was asked for, and stays as it is.
constexpr std::string_view kIsDaemonWindow =
    "(level > 0 OR windows.run IN (SELECT id FROM runs WHERE program = 'cfgprofd'))";

/// Moves a bounded part of the shorter windows of the earliest such period that was over by `before` into one window.
/// False if there is none left. Call it in a transaction.
Result<bool> roll_up_some(Connection& database, Period period, Timestamp before);

}  // namespace cfgprof
