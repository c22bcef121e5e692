#pragma once

#include <memory>
#include <string>

#include "storage/evidence_reader.h"

namespace cfgprof {

/// Opens an SQLite file or a ClickHouse URL for reading. The reader is thread-safe.
Result<std::unique_ptr<EvidenceReader>> open_database(const std::string& database);

}  // namespace cfgprof
