#include "storage/clickhouse/upkeep/fleet_sums.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <ranges>
#include <set>

#include "base/log.h"
#include "base/text.h"
#include "storage/clickhouse/upkeep/evidence_summing.h"
#include "storage/rows/stored_names.h"

namespace cfgprof {
namespace {

/// By default a shipment arrives this long after it starts. One that comes later has its period summed again.
constexpr std::chrono::minutes kWaitForShipments{10};
/// Rows that no period has claimed for this long are those of an interrupted sum.
constexpr std::chrono::days kMaxSummingTime{1};

SummingRule rule_for_fleet(std::uint64_t id) {
  std::vector<std::string> keys;
  std::vector<std::string> values;
  for (const std::string_view key : kSummedLabels) {
    keys.push_back(sql_text(key));
    values.push_back(fmt::format("has(label_keys, {0}), label_values[indexOf(label_keys, {0})]", sql_text(key)));
  }
  const std::string is_summed = fmt::format("has([{}], k)", fmt::join(keys, ", "));
  return {.table = "sums",
          .id = id,
          .series = fmt::format("sipHash64({}, {})", kSourceColumns, fmt::join(values, ", ")),
          .label_keys = fmt::format("arrayFilter(k -> {}, label_keys)", is_summed),
          .label_values = fmt::format("arrayFilter((v, k) -> {}, label_values, label_keys)", is_summed),
          .run = "''",
          .start_time = "min(start_time)",
          .end_time = "max(end_time)"};
}

/// The fingerprint is of an earlier moment than the rows. So if a shipment is added meanwhile, the sum is never used.
/// False if its rows changed while they were summed; the next run then tries again.
Result<bool> sum_period(ClickHouseClient& client, TimeRange period, std::uint64_t fingerprint) {
  ASSIGN_OR_RETURN(const auto rows, RowChooser::open(client));  // anew, so that it builds on the sums made just now
  std::random_device random;
  const std::uint64_t id = std::uniform_int_distribution<std::uint64_t>(0, INT64_MAX)(random);
  ASSIGN_OR_RETURN(const std::vector<FleetRows> sources, rows->evidence_with_sums(period));
  std::uint64_t before = 0;
  for (const FleetRows& from : sources) {
    ASSIGN_OR_RETURN(const std::uint64_t count, total_count_of(client, from));
    before += count;
    RETURN_IF_ERROR(insert_summed_evidence(client, from, rule_for_fleet(id)));
  }
  ASSIGN_OR_RETURN(const std::uint64_t after,
                   total_count_of(client, {client.table("sums"), fmt::format("sequence = {}", id), false}));
  if (before != after) return false;
  RETURN_IF_ERROR(client.execute_insert(fmt::format(
      "INSERT INTO {} (start_time, end_time, id, fingerprint) SELECT toInt64({}), toInt64({}), toUInt64({}), "
      "toUInt64({})",
      client.table("summed_periods"), nanoseconds_of(period.start), nanoseconds_of(period.end), id, fingerprint)));
  return true;
}

}  // namespace

Result<std::size_t> sum_fleet_periods(ClickHouseClient& client) {
  ASSIGN_OR_RETURN(const auto rows, RowChooser::open(client));
  const Timestamp end = rows->now() - kWaitForShipments;
  ASSIGN_OR_RETURN(const ShipmentCensus census, ShipmentCensus::take(client, {Timestamp(), end}, rows->now()));
  std::size_t summed = 0;
  // The shortest first, since longer ones are summed from them.
  for (const PeriodLevel& level : std::views::reverse(kPeriodLevels)) {
    for (const TimeRange period : census.periods(level.length)) {
      if (period.end > end || !rows->may_be_summed(period)) continue;
      const std::uint64_t fingerprint = census.of(period).value_or(PeriodShipments{}).fingerprint;
      const auto latest = std::ranges::find(rows->summed_periods(), period, &SummedPeriod::period);
      if (latest != rows->summed_periods().end() && latest->fingerprint == fingerprint) continue;
      ASSIGN_OR_RETURN(const bool is_summed, sum_period(client, period, fingerprint));
      if (!is_summed)
        log_note("the period from {} changed while it was summed, and is left for the next run",
                 iso_time(period.start));
      summed += is_summed ? 1 : 0;
    }
  }
  return summed;
}

Result<> drop_unused_sums(ClickHouseClient& client, std::string_view suffix, Nanoseconds grace, Timestamp first_kept) {
  ASSIGN_OR_RETURN(const auto rows, RowChooser::open(client));
  const Timestamp settled = rows->now() - grace;
  const std::vector<SummedPeriod>& periods = rows->summed_periods();
  std::set<std::uint64_t> kept;
  std::set<std::uint64_t> unused;
  for (std::size_t i = 0; i < periods.size(); ++i) {
    const TimeRange period = periods[i].period;
    const bool is_replaced = i > 0 && periods[i - 1].period == period && periods[i - 1].finished <= settled;
    const bool is_unused = is_replaced || !is_period_in_use(period, settled) || period.start < first_kept;
    (is_unused ? unused : kept).insert(periods[i].id);
  }
  for (const auto& [name, column] : {std::pair{"sums", "sequence"}, {"summed_periods", "id"}}) {
    const std::string table = client.table(fmt::format("{}{}", name, suffix));
    std::vector<std::uint64_t> dropped;
    RETURN_IF_ERROR(client.select(fmt::format("SELECT {0}, max(received) FROM {1} GROUP BY {0}", column, table),
                                  [&](ByteReader& in) {
                                    const auto id = in.read<std::uint64_t>("id");
                                    const bool is_old = read_date_time(in) < rows->now() - kMaxSummingTime;
                                    if (unused.contains(id) || (is_old && !kept.contains(id))) dropped.push_back(id);
                                  }));
    for (const std::uint64_t id : dropped)
      RETURN_IF_ERROR(client.execute(fmt::format("ALTER TABLE {} DROP PARTITION {}", table, id)));
  }
  return {};
}

}  // namespace cfgprof
