#pragma once

#include <memory>

#include "model/evidence/evidence_reader.h"
#include "storage/clickhouse/access.h"

namespace cfgprof {

/// The reader sees what the server had received when it was opened. Any number of threads may use it at once.
Result<std::unique_ptr<EvidenceReader>> open_fleet_reader(ClickHouseAccess access);

}  // namespace cfgprof
