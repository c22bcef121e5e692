#pragma once

#include <memory>
#include <string>

#include "storage/evidence_reader.h"

namespace cfgprof {

using Database = std::unique_ptr<EvidenceReader>;

/// Opens an SQLite file or a ClickHouse URL for reading.
Result<Database> open_database(const std::string& database);

}  // namespace cfgprof
