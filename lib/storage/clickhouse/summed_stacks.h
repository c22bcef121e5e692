#pragma once

#include "storage/clickhouse/snapshot.h"

namespace cfgprof {

/// About 30 MB of packed trees.
constexpr std::uint64_t kMaxDownloadedFrames = 8'000'000;

/// See `EvidenceReader::stacks`.
///
/// The server cannot sum trees, and a fleet's are too many to download. So if they hold over `max_frames`, about that
/// many are drawn, each tree in proportion to its weight. Their weights are scaled so that the total of every source
/// and command stays exact. Counts are not scaled: they say how many samples the answer rests on.
Result<Evidence> sum_fleet_stacks(const Snapshot& snapshot, const Selection& selection,
                                  std::uint64_t max_frames = kMaxDownloadedFrames);

/// See `EvidenceReader::named_functions`.
Result<std::vector<NamedFunction>> download_functions(const Snapshot& snapshot, const FleetBuild& build,
                                                      std::optional<Timestamp> since);

}  // namespace cfgprof
