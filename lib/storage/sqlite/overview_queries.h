#pragma once

#include "storage/evidence_reader.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

// The dashboard's queries: these implement `label_exposures`, `history` and `health` of EvidenceReader.
Result<std::vector<LabelExposure>> read_label_exposures(Connection& database, const Selection& selection);
Result<std::vector<HistoryRow>> read_history(Connection& database, const Selection& selection,
                                             std::chrono::seconds step, const std::vector<CodePart>& parts);
Result<std::vector<HostHealth>> read_health(Connection& database, const Selection& selection);

}  // namespace cfgprof
