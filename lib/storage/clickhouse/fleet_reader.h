#pragma once

#include <memory>

#include "storage/clickhouse/access.h"
#include "storage/evidence_reader.h"

namespace cfgprof {

/// The reader sees what the server had received when it was opened.
Result<std::unique_ptr<EvidenceReader>> open_fleet_reader(ClickHouseAccess access);

}  // namespace cfgprof
