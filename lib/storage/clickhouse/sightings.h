#pragma once

#include "storage/clickhouse/snapshot.h"

namespace cfgprof {

/// When one source saw a module, and its samples there.
struct Sighting {
  std::uint64_t module = 0;
  std::optional<Source> source;  // absent if only a later version knows it
  bool is_far = false;           // whether the samples may lie past 4 GiB
  std::uint64_t samples = 0;
  double weight = 0;
  TimeRange window;
  std::optional<FleetRows> samples_in{};  // absent if it is a sighting of traces or stacks
};

/// A module and source may come several times.
Result<std::vector<Sighting>> read_sightings(const Snapshot& snapshot, const Selection& selection);

}  // namespace cfgprof
