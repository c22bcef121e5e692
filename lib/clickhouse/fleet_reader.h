#pragma once

#include <memory>

#include "clickhouse/access.h"
#include "model/evidence_reader.h"

namespace cfgprof {

/// Its moment is the second in which it is opened. Any number of threads may use it at once.
Result<std::unique_ptr<EvidenceReader>> open_fleet_reader(ClickHouseAccess access);

}  // namespace cfgprof
