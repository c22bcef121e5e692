#pragma once

#include <memory>
#include <string>

#include "storage/evidence_reader.h"

namespace cfgprof {

/// The reader sees the database as of its first query, and is for one thread at a time.
Result<std::unique_ptr<EvidenceReader>> open_sqlite_reader(const std::string& path);

}  // namespace cfgprof
