#pragma once

#include <optional>
#include <string>

#include "base/time.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

// The part of a run's added CPU time that went into starting, kept among its facts.

/// The run must have stored a batch.
Result<> store_start_up_cost(Connection& database, const std::string& run, Nanoseconds cost);
/// Absent if none was stored, or the batch that counted it is gone.
Result<std::optional<Nanoseconds>> start_up_cost(Connection& database, const std::string& run);

}  // namespace cfgprof
