#include "storage/clickhouse/fleet_overview.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "storage/clickhouse/region.h"
#include "storage/rows/stored_names.h"

namespace cfgprof {
namespace {

/// A source, and the numbers of the time steps in which its shipments start and end.
using FleetHistoryKey = std::tuple<std::optional<Source>, std::int64_t, std::int64_t>;

FleetHistoryKey read_history_key(ByteReader& in) {
  return {read_source(in), in.read<std::int64_t>("first step"), in.read<std::int64_t>("last step")};
}

/// SQL columns that sum the weight within each of the chosen parts.
std::string weights_in(const std::vector<CodePart>& parts, const std::vector<std::size_t>& chosen) {
  std::string columns;
  for (const std::size_t part : chosen) {
    std::string condition = "0";
    for (const auto& [from, to] : parts[part].ranges) {
      condition += fmt::format(" OR (place >= {} AND place < {})", raw(from), raw(to));
    }
    // The always-true comparison stops the server from merging the columns of two equal parts.
    columns += fmt::format(", sumIf(w, ({}) AND {} > 0)", condition, part + 1);
  }
  return columns;
}

}  // namespace

Result<std::vector<LabelExposure>> fleet_label_exposures(const Snapshot& snapshot, const Selection& selection) {
  std::vector<LabelExposure> all;
  RETURN_IF_ERROR(snapshot.client().select(
      fmt::format("SELECT k, v, {0}, sum(count), sum(weight) {1} AND kind = 'samples' GROUP BY k, v, {0}",
                  kSourceColumns, snapshot.selected_evidence(selection, "label_keys AS k, label_values AS v")),
      [&](ByteReader& in) {
        LabelExposure row{.key = std::string(in.text("key")), .value = std::string(in.text("value"))};
        const std::optional<Source> source = read_source(in);
        row.samples = in.read<std::uint64_t>("samples");
        row.weight = in.read<double>("weight");
        if (!source) return;
        row.source = *source;
        all.push_back(std::move(row));
      }));
  return all;
}

Result<std::vector<HistoryRow>> fleet_history(const Snapshot& snapshot, const Selection& selection,
                                              std::chrono::seconds step, const std::vector<CodePart>& parts) {
  const std::string keys = fmt::format("{0}, toInt64(intDiv(start_time, {1})), toInt64(intDiv(end_time, {1}))",
                                       kSourceColumns, Nanoseconds(step).count());
  std::map<FleetHistoryKey, HistoryRow> rows;
  RETURN_IF_ERROR(snapshot.client().select(
      fmt::format("SELECT {0}, min(start_time), max(end_time), sum(weight) {1} AND kind = 'samples' GROUP BY {0}", keys,
                  snapshot.selected_evidence(selection)),
      [&](ByteReader& in) {
        const FleetHistoryKey key = read_history_key(in);
        const TimeRange window{read_time(in), read_time(in)};
        const auto weight = in.read<double>("weight");
        if (const auto& source = std::get<0>(key))
          rows[key] = {window, *source, weight, std::vector<double>(parts.size())};
      }));

  std::map<std::string, std::vector<std::size_t>> parts_by_identity;
  for (std::size_t part = 0; part < parts.size(); ++part) parts_by_identity[parts[part].identity].push_back(part);
  for (const auto& [identity, chosen] : parts_by_identity) {
    const Result<const FleetBuild*> build = snapshot.build_named(identity);
    if (!build) continue;
    std::vector<FileRange> ranges;
    for (const std::size_t part : chosen) std::ranges::copy(parts[part].ranges, std::back_inserter(ranges));
    RETURN_IF_ERROR(snapshot.client().select(
        fmt::format("WITH bitOr(bitShiftLeft(toUInt64(first_high), 32), toUInt64(f)) AS place "
                    "SELECT {0}{1} {2} AND kind = 'samples' AND {3} AND {4} GROUP BY {0}",
                    keys, weights_in(parts, chosen), snapshot.selected_evidence(selection, "firsts AS f, weights AS w"),
                    is_key_of("module", **build), is_in_regions_of(ranges)),
        [&, &own = chosen](ByteReader& in) {
          const auto row = rows.find(read_history_key(in));
          for (const std::size_t part : own) {
            const auto weight = in.read<double>("weight");
            if (row != rows.end()) row->second.part_weights[part] = weight;
          }
        },
        ClickHouseClient::Rows::Wide));
  }

  std::vector<HistoryRow> all;
  all.reserve(rows.size());
  for (auto& [key, row] : rows) all.push_back(std::move(row));
  return all;
}

Result<std::vector<HostHealth>> fleet_health(const Snapshot& snapshot, const Selection& selection) {
  std::vector<HostHealth> hosts;
  RETURN_IF_ERROR(snapshot.client().select(
      fmt::format("SELECT host, max(end_time), sum(kept), "
                  "sum(arraySum(arrayFilter((n, category) -> category = 'dropped', counts, count_categories))), "
                  "sum(profiled_cpu), sum(added_cpu) {} GROUP BY host",
                  snapshot.selected_shipments(selection)),
      [&](ByteReader& in) {
        hosts.push_back({.host = std::string(in.text("host")),
                         .last_seen = read_time(in),
                         .kept = in.read<std::uint64_t>("kept"),
                         .dropped = in.read<std::uint64_t>("dropped"),
                         .profiled_cpu = Nanoseconds(in.read<std::int64_t>("profiled_cpu")),
                         .added_cpu = Nanoseconds(in.read<std::int64_t>("added_cpu"))});
      }));
  return hosts;
}

Result<CollectionTotals> fleet_totals(const Snapshot& snapshot) {
  CollectionTotals totals;
  // A fleet's CPU time can exceed the 292 years that 64 bits of nanoseconds hold, so the sums saturate.
  RETURN_IF_ERROR(
      snapshot.client().select("SELECT sum(kept), toInt64(least(sum(toFloat64(profiled_cpu)), 9e18)), "
                               "toInt64(least(sum(toFloat64(added_cpu)), 9e18))" +
                                   snapshot.selected_shipments({}),
                               [&](ByteReader& in) {
                                 totals.kept = in.read<std::uint64_t>("kept");
                                 totals.profiled_cpu = Nanoseconds(in.read<std::int64_t>("profiled_cpu"));
                                 totals.added_cpu = Nanoseconds(in.read<std::int64_t>("added_cpu"));
                               }));
  RETURN_IF_ERROR(snapshot.client().select(
      fmt::format("SELECT category, name, sum(n) {} GROUP BY category, name",
                  snapshot.selected_shipments({}, "count_categories AS category, count_names AS name, counts AS n")),
      [&](ByteReader& in) {
        const std::string_view category = in.text("category");
        const std::string_view name = in.text("name");
        add_count(totals, category, name, in.read<std::uint64_t>("count"));
      }));
  return totals;
}

}  // namespace cfgprof
