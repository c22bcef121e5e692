#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "model/profile/summary.h"

namespace cfgprof {

/// How much waits to be shipped from a database, and for how long by `now`. Absent if the database is not shipped.
Result<std::optional<SpoolSummary>> summarise_spool(const std::string& database,
                                                    Timestamp now = std::chrono::system_clock::now());

}  // namespace cfgprof
