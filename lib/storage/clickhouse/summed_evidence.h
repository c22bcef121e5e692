#pragma once

#include "storage/clickhouse/snapshot.h"

namespace cfgprof {

/// Implements `EvidenceReader::evidence`, and with `only` `evidence_in`. The server sums over hosts and time, so each
/// row crosses the network once.
Result<Evidence> sum_evidence(const Snapshot& snapshot, const Selection& selection, const FleetBuild& build,
                              EvidenceDetail detail, const CodePart* only);

}  // namespace cfgprof
