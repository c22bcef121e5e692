#pragma once

#include "storage/clickhouse/snapshot.h"

namespace cfgprof {

// The dashboard's queries: these implement `label_exposures`, `history`, `health` and `summary` of EvidenceReader.
Result<std::vector<LabelExposure>> fleet_label_exposures(const Snapshot& snapshot, const Selection& selection);
Result<std::vector<HistoryRow>> fleet_history(const Snapshot& snapshot, const Selection& selection,
                                              std::chrono::seconds step, const std::vector<CodePart>& parts);
Result<std::vector<HostHealth>> fleet_health(const Snapshot& snapshot, const Selection& selection);
Result<CollectionTotals> fleet_totals(const Snapshot& snapshot);

}  // namespace cfgprof
