#pragma once

#include "base/result.h"
#include "model/profile/summary.h"

namespace cfgprof {

/// As of now. Absent if the database is not shipped.
Result<std::optional<SpoolSummary>> summarise_spool(const std::string& database);

}  // namespace cfgprof
