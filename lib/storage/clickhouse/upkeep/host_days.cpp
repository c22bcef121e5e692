#include "storage/clickhouse/upkeep/host_days.h"

#include <fmt/format.h>

#include <map>
#include <random>

#include "base/log.h"
#include "base/text.h"
#include "storage/clickhouse/upkeep/evidence_summing.h"
#include "storage/clickhouse/upkeep/stack_summing.h"

namespace cfgprof {
namespace {

constexpr int kRandomBitsOfId = 40;
constexpr int kCopiesOfRollUp = 1000;              // more than there are shards; each keeps one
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
Result<> roll_up_day(ClickHouseClient& client, TimeRange day, std::uint32_t round, std::uint64_t id,
                     const std::string& new_shipments) {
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
      fmt::format("INSERT INTO {} (start_time, round, id, total, copy) SELECT toInt64({}), toUInt32({}), toUInt64({}), "
                  "toUInt64({}), toUInt16(arrayJoin(range({})))",
                  client.table("roll_ups"), nanoseconds_of(day.start), round, id, after, kCopiesOfRollUp));
}

/// Or else a day that fails every time would fill the disk. A reply may have been lost, so it asks whether it failed.
Result<> discard_roll_up(ClickHouseClient& client, std::string_view suffix, TimeRange day, std::uint64_t id) {
  ASSIGN_OR_RETURN(const std::uint64_t finished,
                   count_rows(client, fmt::format("{} WHERE id = {}", client.table("roll_ups"), id)));
  if (finished > 0) return {};
  for (const auto& [name, column] :
       {std::pair{"evidence", "sequence"}, {"stacks", "sequence"}, {"rolled_up_shipments", "roll_up"}}) {
    RETURN_IF_ERROR(
        client.execute(fmt::format("ALTER TABLE {} DELETE WHERE {} AND {} = {}",
                                   client.table(fmt::format("{}{}", name, suffix)), starts_in(day), column, id)));
  }
  return {};
}

/// Whether the roll-ups still hold what they did when they finished.
Result<bool> are_whole(ClickHouseClient& client, std::span<const FleetRollUp> roll_ups) {
  for (const FleetRollUp& each : roll_ups) {
    ASSIGN_OR_RETURN(
        const std::uint64_t total,
        total_count_of(client, {client.table("evidence"),
                                fmt::format("{} AND sequence = {}", starts_in(day_from(each.day)), each.id)}));
    if (total != each.total) return false;
  }
  return true;
}

/// Returns whether it had any such rows. The server deletes them in the background, so the statement spells out all
/// that it needs.
Result<bool> delete_replaced_in(ClickHouseClient& client, const std::string& table, TimeRange day,
                                std::span<const FleetRollUp> roll_ups, Timestamp settled) {
  std::vector<std::uint64_t> ids(roll_ups.size());
  std::ranges::transform(roll_ups, ids.begin(), &FleetRollUp::id);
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
  ASSIGN_OR_RETURN(const bool is_safe, are_whole(client, roll_ups));
  if (!is_safe) {
    log_warning("rows of the roll-up of {} are missing, as when a shard is removed, so none of that day's are deleted",
                iso_time(day.start));
    return false;
  }
  RETURN_IF_ERROR(client.execute(fmt::format("ALTER TABLE {} DELETE WHERE {}", table, is_replaced)));
  return true;
}

}  // namespace

Result<std::size_t> roll_up_host_days(ClickHouseClient& client, std::string_view suffix, Nanoseconds min_age,
                                      Nanoseconds grace) {
  ASSIGN_OR_RETURN(const auto rows, RowChooser::open(client));
  const Timestamp end = midnight_before(rows->now() - min_age);
  ASSIGN_OR_RETURN(const ShipmentCensus census, ShipmentCensus::take(client, {Timestamp(), end}, rows->now()));
  std::random_device random;
  std::size_t days = 0;
  Result<> outcome;  // a day that fails does not hold up the others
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
    const auto round = static_cast<std::uint32_t>(ids.size());
    const std::uint64_t id = std::uniform_int_distribution<std::uint64_t>(first_id_of_round(round),
                                                                          first_id_of_round(round + 1) - 1)(random);
    const Result<> done = roll_up_day(client, day, round, id, new_shipments);
    if (!done) std::ignore = discard_roll_up(client, suffix, day, id);
    if (outcome) outcome = done;
    days += done ? 1 : 0;
  }
  return outcome.map([&] { return days; });
}

Result<std::size_t> delete_replaced_rows(ClickHouseClient& client, std::string_view suffix, Nanoseconds grace) {
  ASSIGN_OR_RETURN(const auto rows, RowChooser::open(client));
  const Timestamp settled = rows->now() - grace;
  std::map<Timestamp, std::vector<FleetRollUp>> by_day;
  for (const FleetRollUp& each : rows->roll_ups()) {
    if (each.finished <= settled) by_day[each.day].push_back(each);
  }
  std::size_t days = 0;
  for (const auto& [day, roll_ups] : by_day) {
    bool has_deleted = false;
    for (const std::string_view name : {"evidence", "stacks"}) {
      ASSIGN_OR_RETURN(const bool had_rows, delete_replaced_in(client, client.table(fmt::format("{}{}", name, suffix)),
                                                               day_from(day), roll_ups, settled));
      has_deleted = has_deleted || had_rows;
    }
    days += has_deleted ? 1 : 0;
  }
  return days;
}

}  // namespace cfgprof
