#include "storage/clickhouse/selected_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "storage/rows/stored_names.h"

namespace cfgprof {
namespace {

std::string series_conditions(const Selection& selection) {
  std::string sql;
  for (const auto& [key, value] : selection.labels) {
    sql += fmt::format(" AND has(label_keys, {0}) AND label_values[indexOf(label_keys, {0})] = {1}", sql_text(key),
                       sql_text(value));
  }
  for (const StoredEvent& event : selection.omitted.events) {
    sql += fmt::format(" AND (event != {} OR unit != {})", sql_text(event.name), sql_text(name_of(event.unit)));
  }
  return sql;
}

bool has_only_summed_labels(const Selection& selection) {
  return std::ranges::all_of(selection.labels,
                             [](const auto& label) { return std::ranges::count(kSummedLabels, label.first) != 0; });
}

/// The condition for rows that start outside some ranges, which are sorted and do not overlap.
std::string starts_outside(const std::map<Timestamp, Timestamp>& ranges) {
  std::vector<TimeRange> joined;
  for (const auto& [start, end] : ranges) {
    if (joined.empty() || joined.back().end != start) joined.push_back({start, end});
    joined.back().end = end;
  }
  std::string sql;
  for (const TimeRange range : joined) {
    sql += fmt::format(" AND (start_time < {} OR start_time >= {})", nanoseconds_of(range.start),
                       nanoseconds_of(range.end));
  }
  return sql;
}

}  // namespace

std::string FleetRows::sql(std::string_view array_join) const {
  return FleetRows{may_repeat ? table + " FINAL" : table, conditions}.sql_with_repeats(array_join);
}

std::string FleetRows::sql_with_repeats(std::string_view array_join) const {
  return fmt::format(" FROM {} {}{} PREWHERE {}", table, array_join.empty() ? "" : "ARRAY JOIN ", array_join,
                     conditions);
}

Result<std::unique_ptr<RowChooser>> RowChooser::open(ClickHouseClient& client) {
  std::unique_ptr<RowChooser> chooser(new RowChooser(client));
  RETURN_IF_ERROR(client.select("SELECT toUInt32(now())", [&](ByteReader& in) { chooser->now_ = read_date_time(in); }));
  ASSIGN_OR_RETURN(chooser->roll_ups_, read_roll_ups(client, chooser->now_));
  ASSIGN_OR_RETURN(chooser->periods_, read_summed_periods(client, chooser->now_));
  return chooser;
}

bool RowChooser::is_rolled_up(Timestamp day) const {
  return std::ranges::count(roll_ups_, day, &FleetRollUp::day) != 0;
}

bool RowChooser::may_be_summed(TimeRange period) const {
  // A rolled-up day can no longer be read in parts.
  const Timestamp day = midnight_before(period.start);
  return is_period_in_use(period, now_) && (!is_rolled_up(day) || period == day_from(day));
}

std::string RowChooser::within_times(const Selection& selection) const {
  std::string sql = is_received_by(now_);
  if (const std::optional<Timestamp>& since = selection.since) {
    // The second condition follows from the first, and is the one that the index can use.
    Timestamp earliest = *since - kMaxShipmentSpan;
    if (is_rolled_up(midnight_before(*since))) earliest = std::min(earliest, midnight_before(*since));
    sql += fmt::format(" AND end_time > {} AND start_time >= {}", nanoseconds_of(*since), nanoseconds_of(earliest));
  }
  if (selection.until) sql += fmt::format(" AND start_time < {}", nanoseconds_of(*selection.until));
  return sql;
}

std::string RowChooser::is_finished() const {
  std::vector<std::uint64_t> ids(roll_ups_.size());
  std::ranges::transform(roll_ups_, ids.begin(), &FleetRollUp::id);
  return fmt::format(" AND (sequence < {} OR {})", kFirstRollUpId, is_one_of("sequence", ids));
}

/// Leaves out the rows of roll-ups that do not count, and those of shipments that a roll-up holds.
Result<FleetRows> RowChooser::once_each(std::string_view table, const std::string& times, const std::string& series) {
  const std::scoped_lock lock(mutex_);
  const std::string key = fmt::format("{} {}", table, times);
  if (!repeat_filters_.contains(key)) {
    std::vector<std::uint64_t> with_raw_rows;
    // Loading a day's shipments is slow, and needless once their rows have been deleted.
    std::set<Timestamp> raw_days;
    if (!roll_ups_.empty()) {
      RETURN_IF_ERROR(client_.select(
          fmt::format("SELECT toInt64(intDiv(start_time, {0}) * {0}) AS day FROM {1} PREWHERE sequence < {2} AND {3} "
                      "AND {4} GROUP BY day",
                      Nanoseconds(std::chrono::days(1)).count(), client_.table(table), kFirstRollUpId, times,
                      starts_in({roll_ups_.front().day, day_from(roll_ups_.back().day).end})),
          [&](ByteReader& in) { raw_days.insert(read_time(in)); }));
    }
    for (const FleetRollUp& each : roll_ups_) {
      if (raw_days.contains(each.day)) with_raw_rows.push_back(each.id);
    }
    repeat_filters_[key] = with_raw_rows.empty() ? "" : " AND NOT " + is_held_by(client_, with_raw_rows);
  }
  return FleetRows{client_.table(table), times + is_finished() + repeat_filters_.at(key) + series};
}

/// Chooses among the periods that overlap `starts`.
Result<RowChooser::Cover> RowChooser::cover(TimeRange starts, const IsWhollySelected& is_selected) {
  std::vector<SummedPeriod> candidates;
  std::optional<TimeRange> all;
  for (std::size_t i = 0; i < periods_.size(); ++i) {
    const TimeRange period = periods_[i].period;
    const bool is_replaced = i > 0 && periods_[i - 1].period == period;
    if (is_replaced || !may_be_summed(period)) continue;
    if (period.end <= starts.start || period.start >= starts.end) continue;
    candidates.push_back(periods_[i]);
    all = covering(all, period);
  }
  Cover chosen;
  if (!all) return chosen;
  ASSIGN_OR_RETURN(const ShipmentCensus census, ShipmentCensus::take(client_, *all, now_));
  std::map<Timestamp, Timestamp> covered;
  for (const SummedPeriod& each : candidates) {
    const auto after = covered.upper_bound(each.period.start);
    if (after != covered.begin() && std::prev(after)->second > each.period.start) continue;
    const std::optional<PeriodShipments> shipments = census.of(each.period);
    if (!shipments || shipments->fingerprint != each.fingerprint || !is_selected(each.period, *shipments)) continue;
    chosen.sums.push_back(each.id);
    covered[each.period.start] = each.period.end;
  }
  chosen.rest = starts_outside(covered);
  return chosen;
}

Result<std::vector<FleetRows>> RowChooser::covered_rows(const Cover& cover, const std::string& times,
                                                        const std::string& series) {
  ASSIGN_OR_RETURN(FleetRows rest, once_each("evidence", times + cover.rest, series));
  if (cover.sums.empty()) return std::vector{std::move(rest)};
  return std::vector{std::move(rest),
                     FleetRows{client_.table("sums"), is_one_of("sequence", cover.sums) + series, false}};
}

Result<FleetRows> RowChooser::evidence(const Selection& selection) {
  return once_each("evidence", within_times(selection), series_conditions(selection));
}

Result<std::vector<FleetRows>> RowChooser::evidence_with_sums(const Selection& selection) {
  const std::string times = within_times(selection);
  Cover chosen;
  if (has_only_summed_labels(selection)) {
    const Timestamp since = selection.since.value_or(Timestamp::min() + kMaxShipmentSpan);
    const Timestamp until = selection.until.value_or(Timestamp::max());
    const auto is_selected = [&](TimeRange period, const PeriodShipments& shipments) {
      // A rolled-up day ends at midnight, even if its last shipment did not.
      const bool ends_too_soon = is_rolled_up(period.start) && period.end <= since;
      return shipments.first_end > since && shipments.last_start < until && !ends_too_soon;
    };
    const std::scoped_lock lock(mutex_);
    if (!covers_.contains(times)) {
      ASSIGN_OR_RETURN(covers_[times], cover({since - kMaxShipmentSpan, until}, is_selected));
    }
    chosen = covers_.at(times);
  }
  return covered_rows(chosen, times, series_conditions(selection));
}

Result<std::vector<FleetRows>> RowChooser::evidence_with_sums(TimeRange period) {
  ASSIGN_OR_RETURN(const Cover chosen, cover(period, [&](TimeRange part, const PeriodShipments& /*shipments*/) {
                     return part.start >= period.start && part.end <= period.end;
                   }));
  // Whenever they were received, since a resend replaces rows by later ones.
  return covered_rows(chosen, starts_in(period), "");
}

Result<FleetRows> RowChooser::stacks(const Selection& selection) {
  return once_each("stacks", within_times(selection), series_conditions(selection));
}

FleetRows RowChooser::stacks_with_repeats(const Selection& selection) const {
  return {client_.table("stacks"), within_times(selection) + is_finished() + series_conditions(selection)};
}

FleetRows RowChooser::shipments(const Selection& selection) const {
  return {client_.table("shipments"), within_times(selection)};
}

}  // namespace cfgprof
