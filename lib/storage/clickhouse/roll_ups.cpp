#include "storage/clickhouse/roll_ups.h"

#include <fmt/format.h>

namespace cfgprof {

Result<std::vector<FleetRollUp>> read_roll_ups(ClickHouseClient& client, Timestamp by) {
  std::vector<FleetRollUp> all;
  RETURN_IF_ERROR(client.select(fmt::format("SELECT start_time, round, argMin(id, (received, id)), argMin(total, "
                                            "(received, id)), min(received) FROM {} WHERE {} "
                                            "GROUP BY start_time, round ORDER BY start_time, round",
                                            client.table("roll_ups"), is_received_by(by)),
                                [&](ByteReader& in) {
                                  all.push_back({read_time(in), in.read<std::uint32_t>("round"),
                                                 in.read<std::uint64_t>("id"), in.read<std::uint64_t>("total"),
                                                 read_date_time(in)});
                                }));
  return all;
}

std::string is_held_by(const ClickHouseClient& client, std::span<const std::uint64_t> roll_ups) {
  return fmt::format("{} GLOBAL IN (SELECT shipment FROM {} WHERE {})", kShipmentHash,
                     client.table("rolled_up_shipments"), is_one_of("roll_up", roll_ups));
}

}  // namespace cfgprof
