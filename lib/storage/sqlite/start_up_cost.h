#pragma once

#include <optional>
#include <string>

#include "base/time.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

// The start-up cost is the part of a run's overhead that was spent on starting. It is stored in `run_facts`.

/// The run must have stored a batch.
Result<> store_start_up_cost(Connection& database, const std::string& run, Nanoseconds cost);
/// Absent if none was stored, or the batch that counted it is gone.
Result<std::optional<Nanoseconds>> start_up_cost(Connection& database, const std::string& run);

}  // namespace cfgprof
