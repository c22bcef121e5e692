#include "storage/clickhouse/upkeep/host_days.h"

#include <fmt/format.h>

#include <map>
#include <random>

#include "base/text.h"
#include "storage/clickhouse/upkeep/evidence_summing.h"
#include "storage/clickhouse/upkeep/stack_summing.h"

namespace cfgprof {
namespace {

constexpr int kRandomBitsOfId = 40;
constexpr std::size_t kMaxSparedShipments = 5000;  // within max_query_size

std::uint64_t first_id_of_round(std::uint64_t round) { return kFirstRollUpId + (round << kRandomBitsOfId); }

/// In the order of their rounds.
std::vector<std::uint64_t> ids_of_day(const RowChooser& rows, Timestamp day) {
  std::vector<std::uint64_t> ids;
  for (const FleetRollUp& each : rows.roll_ups()) {
    if (each.day == day) ids.push_back(each.id);
  }
  return ids;
}

Result<std::uint64_t> count_rows(ClickHouseClient& client, const std::string& from) {
  std::uint64_t count = 0;
  RETURN_IF_ERROR(
      client.select("SELECT count() FROM " + from, [&](ByteReader& in) { count = in.read<std::uint64_t>("count"); }));
  return count;
}

/// Nothing counts until the last statement, so it can be interrupted anywhere. A shipment's own row comes after its
/// evidence and stacks, so those that are listed are complete.
Result<> roll_up_day(ClickHouseClient& client, TimeRange day, std::uint32_t round, const std::string& new_shipments) {
  std::random_device random;
  const std::uint64_t id =
      std::uniform_int_distribution<std::uint64_t>(first_id_of_round(round), first_id_of_round(round + 1) - 1)(random);
  RETURN_IF_ERROR(client.execute_insert(
      fmt::format("INSERT INTO {} (start_time, roll_up, shipment) SELECT toInt64({}), toUInt64({}), {} FROM {}",
                  client.table("rolled_up_shipments"), nanoseconds_of(day.start), id, kShipmentHash, new_shipments)));

  const std::string is_held = fmt::format("{} AND {}", starts_in(day), is_held_by(client, std::array{id}));
  const FleetRows evidence{client.table("evidence"), is_held};
  RETURN_IF_ERROR(insert_summed_evidence(client, evidence,
                                         {.table = "evidence",
                                          .id = id,
                                          .series = "series",
                                          .label_keys = "label_keys",
                                          .label_values = "label_values",
                                          .run = "argMax(run, start_time)",
                                          .start_time = fmt::format("toInt64({})", nanoseconds_of(day.start)),
                                          .end_time = fmt::format("toInt64({})", nanoseconds_of(day.end))}));
  RETURN_IF_ERROR(insert_summed_stacks(client, {client.table("stacks"), is_held}, day, id));

  ASSIGN_OR_RETURN(const std::uint64_t before, total_count_of(client, evidence));
  ASSIGN_OR_RETURN(const std::uint64_t after,
                   total_count_of(client, {evidence.table, fmt::format("{} AND sequence = {}", starts_in(day), id)}));
  if (before != after) {
    return fail("the roll-up of {} counts {} where its shipments count {}, so they stay as they are; run it again",
                iso_time(day.start), after, before);
  }
  return client.execute_insert(
      fmt::format("INSERT INTO {} (start_time, round, id) SELECT toInt64({}), toUInt32({}), toUInt64({})",
                  client.table("roll_ups"), nanoseconds_of(day.start), round, id));
}

/// Returns whether it had any such rows. The server deletes them in the background, so the statement spells out all
/// that it needs.
Result<bool> delete_replaced_in(ClickHouseClient& client, const std::string& table, TimeRange day,
                                std::span<const std::uint64_t> ids, Timestamp settled) {
  const std::string is_shipped =
      fmt::format("{} AND sequence < {} AND {}", starts_in(day), kFirstRollUpId, is_received_by(settled));
  const std::string is_of_loser =
      fmt::format("{} AND sequence >= {} AND sequence < {} AND NOT {}", starts_in(day), kFirstRollUpId,
                  first_id_of_round(ids.size()), is_one_of("sequence", ids));
  ASSIGN_OR_RETURN(const std::uint64_t candidates,
                   count_rows(client, fmt::format("{} WHERE ({}) OR ({})", table, is_shipped, is_of_loser)));
  if (candidates == 0) return false;
  std::vector<std::uint64_t> spared;
  RETURN_IF_ERROR(client.select(fmt::format("SELECT DISTINCT {} FROM {} WHERE {} AND NOT {} LIMIT {}", kShipmentHash,
                                            table, is_shipped, is_held_by(client, ids), kMaxSparedShipments + 1),
                                [&](ByteReader& in) { spared.push_back(in.read<std::uint64_t>("shipment")); }));
  if (spared.size() > kMaxSparedShipments) return false;  // the next round will hold them
  const std::string is_replaced =
      fmt::format("({} AND NOT {}) OR ({})", is_shipped, is_one_of(kShipmentHash, spared), is_of_loser);
  ASSIGN_OR_RETURN(const std::uint64_t replaced, count_rows(client, fmt::format("{} WHERE {}", table, is_replaced)));
  if (replaced == 0) return false;
  RETURN_IF_ERROR(client.execute(fmt::format("ALTER TABLE {} DELETE WHERE {}", table, is_replaced)));
  return true;
}

}  // namespace

Result<std::size_t> roll_up_host_days(ClickHouseClient& client, Nanoseconds min_age, Nanoseconds grace) {
  ASSIGN_OR_RETURN(const auto rows, RowChooser::open(client));
  const Timestamp end = midnight_before(rows->now() - min_age);
  ASSIGN_OR_RETURN(const ShipmentCensus census, ShipmentCensus::take(client, {Timestamp(), end}, rows->now()));
  std::size_t days = 0;
  for (const TimeRange day : census.periods(std::chrono::days(1))) {
    // Until then, another that finished at the same moment may yet take its round.
    const auto is_unsettled = [&](const FleetRollUp& each) {
      return each.day == day.start && each.finished > rows->now() - grace;
    };
    if (std::ranges::any_of(rows->roll_ups(), is_unsettled)) continue;
    const std::vector<std::uint64_t> ids = ids_of_day(*rows, day.start);
    const std::string new_shipments =
        fmt::format("{} WHERE {} AND NOT {}", client.table("shipments"), starts_in(day), is_held_by(client, ids));
    ASSIGN_OR_RETURN(const std::uint64_t count, count_rows(client, new_shipments));
    if (count == 0) continue;
    RETURN_IF_ERROR(roll_up_day(client, day, static_cast<std::uint32_t>(ids.size()), new_shipments));
    ++days;
  }
  return days;
}

Result<std::size_t> delete_replaced_rows(ClickHouseClient& client, std::string_view suffix, Nanoseconds grace) {
  ASSIGN_OR_RETURN(const auto rows, RowChooser::open(client));
  const Timestamp settled = rows->now() - grace;
  std::map<Timestamp, std::vector<std::uint64_t>> ids_by_day;
  for (const FleetRollUp& each : rows->roll_ups()) {
    if (each.finished <= settled) ids_by_day[each.day].push_back(each.id);
  }
  std::size_t days = 0;
  for (const auto& [day, ids] : ids_by_day) {
    bool has_deleted = false;
    for (const std::string_view name : {"evidence", "stacks"}) {
      ASSIGN_OR_RETURN(const bool had_rows, delete_replaced_in(client, client.table(fmt::format("{}{}", name, suffix)),
                                                               day_from(day), ids, settled));
      has_deleted = has_deleted || had_rows;
    }
    days += has_deleted ? 1 : 0;
  }
  return days;
}

}  // namespace cfgprof
