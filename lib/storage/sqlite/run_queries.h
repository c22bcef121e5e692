#pragma once

#include <vector>

#include "storage/evidence_reader.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

/// Implements `EvidenceReader::local_runs`.
Result<std::vector<StoredRun>> read_local_runs(Connection& database, const Selection& selection);

}  // namespace cfgprof
