#include "storage/clickhouse/summed_periods.h"

#include <fmt/format.h>

#include <algorithm>

namespace cfgprof {

bool is_period_in_use(TimeRange period, Timestamp now) {
  const auto* const level = std::ranges::find(kPeriodLevels, period.end - period.start, &PeriodLevel::length);
  return level != kPeriodLevels.end() && (!level->used_for || now - *level->used_for < period.end);
}

Result<std::vector<SummedPeriod>> read_summed_periods(ClickHouseClient& client, Timestamp by) {
  std::vector<SummedPeriod> all;
  RETURN_IF_ERROR(client.select(fmt::format("SELECT start_time, end_time, id, fingerprint, received FROM {} WHERE {} "
                                            "ORDER BY start_time - end_time, start_time, received DESC, id",
                                            client.table("summed_periods"), is_received_by(by)),
                                [&](ByteReader& in) {
                                  all.push_back({{read_time(in), read_time(in)},
                                                 in.read<std::uint64_t>("id"),
                                                 in.read<std::uint64_t>("fingerprint"),
                                                 read_date_time(in)});
                                }));
  return all;
}

Result<ShipmentCensus> ShipmentCensus::take(ClickHouseClient& client, TimeRange range, Timestamp by) {
  ShipmentCensus census;
  RETURN_IF_ERROR(client.select(
      fmt::format("SELECT toInt64(intDiv(start_time, {0}) * {0}) AS period, sum(sipHash64(run, sequence, "
                  "last_sequence)), min(end_time), max(start_time) FROM {1} FINAL PREWHERE {2} AND {3} GROUP BY period",
                  kPeriodLevels.back().length.count(), client.table("shipments"), starts_in(range), is_received_by(by)),
      [&](ByteReader& in) {
        const Timestamp start = read_time(in);
        census.by_start_[start] = {in.read<std::uint64_t>("fingerprint"), read_time(in), read_time(in)};
      }));
  return census;
}

std::optional<PeriodShipments> ShipmentCensus::of(TimeRange period) const {
  std::optional<PeriodShipments> all;
  for (auto each = by_start_.lower_bound(period.start); each != by_start_.end() && each->first < period.end; ++each) {
    const PeriodShipments so_far = all.value_or(PeriodShipments{});
    all = {so_far.fingerprint + each->second.fingerprint, std::min(so_far.first_end, each->second.first_end),
           std::max(so_far.last_start, each->second.last_start)};
  }
  return all;
}

std::vector<TimeRange> ShipmentCensus::periods(Nanoseconds length) const {
  std::vector<TimeRange> all;
  for (const auto& [time, shipments] : by_start_) {
    const Timestamp start = time - (time.time_since_epoch() % length);
    if (all.empty() || all.back().start != start) all.push_back({start, start + length});
  }
  return all;
}

}  // namespace cfgprof
