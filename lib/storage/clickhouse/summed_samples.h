#pragma once

#include "storage/clickhouse/sightings.h"

namespace cfgprof {

/// Implements `EvidenceReader::sample_sums`. The sightings are those of the selection, and say which rows to ask for.
Result<Evidence> sum_samples(ClickHouseClient& client, const FleetBuild& build, std::span<const Sighting> sightings);

}  // namespace cfgprof
