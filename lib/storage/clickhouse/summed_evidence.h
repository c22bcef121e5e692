#pragma once

#include "storage/clickhouse/snapshot.h"

namespace cfgprof {

/// As `EvidenceReader::evidence` gives it. The server sums over hosts and time, so each row crosses the network once.
Result<Evidence> sum_evidence(const Snapshot& snapshot, const Selection& selection, const FleetBuild& build,
                              EvidenceDetail detail, const CodePart* only);

}  // namespace cfgprof
