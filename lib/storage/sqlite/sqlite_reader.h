#pragma once

#include <memory>
#include <string>

#include "model/evidence/evidence_reader.h"

namespace cfgprof {

Result<std::unique_ptr<EvidenceReader>> open_sqlite_reader(const std::string& path);

}  // namespace cfgprof
