#pragma once

#include <memory>
#include <string>

#include "storage/evidence_reader.h"

namespace cfgprof {

/// The reader sees the database as of its first query.
Result<std::unique_ptr<EvidenceReader>> open_sqlite_reader(const std::string& path);

}  // namespace cfgprof
