#pragma once

#include "model/profile/summary.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

/// Implements `EvidenceReader::summary`.
Result<DatabaseSummary> summarise(Connection& database);

}  // namespace cfgprof
