#pragma once

#include <span>
#include <string>
#include <vector>

#include "storage/clickhouse/client.h"
#include "storage/clickhouse/conditions.h"

// What readers and the job that makes them both know of roll-ups. docs/internals/storage.md explains them.

namespace cfgprof {

/// Rows of `evidence` and `stacks` whose `sequence` is at least this belong to a roll-up.
constexpr std::uint64_t kFirstRollUpId = std::uint64_t{1} << 63;
/// What names a shipment in the table `rolled_up_shipments`.
constexpr std::string_view kShipmentHash = "sipHash64(run, sequence)";

/// A roll-up that counts.
struct FleetRollUp {
  Timestamp day;
  std::uint32_t round = 0;
  std::uint64_t id = 0;
  std::uint64_t total = 0;  // the sum of its evidence's counts
  Timestamp finished;
};

/// Those that had finished by then, by day and round.
Result<std::vector<FleetRollUp>> read_roll_ups(ClickHouseClient& client, Timestamp by);

/// The condition that a row's shipment is held by one of these. It makes the server load all of their shipments.
std::string is_held_by(const ClickHouseClient& client, std::span<const std::uint64_t> roll_ups);

}  // namespace cfgprof
