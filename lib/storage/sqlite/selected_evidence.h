#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "storage/evidence_reader.h"
#include "storage/rows/stored_names.h"
#include "storage/sqlite/stored_rows.h"

namespace cfgprof {

/// The FROM and WHERE of a query for the selected evidence, and the values of its parameters.
struct SelectedEvidence {
  std::string sql;
  SqlValues values;

  /// `tables` must have the columns `time_window` and `series`.
  explicit SelectedEvidence(const Selection& selection, std::string_view tables = "evidence")
      : sql(fmt::format(" FROM {} JOIN windows ON time_window = windows.id JOIN series ON series = series.id WHERE 1",
                        tables)) {
    if (selection.since) require("end_time > ?", {sql_time(*selection.since)});
    if (selection.until) require("start_time < ?", {sql_time(*selection.until)});
    for (const auto& [key, value] : selection.labels) {
      require("EXISTS (SELECT 1 FROM series_labels l WHERE l.series = series.id AND key = ? AND value = ?)",
              {key, value});
    }
    omit(selection.omitted);
  }

  void require(std::string_view condition, const SqlValues& parameters = {}) {
    sql += fmt::format(" AND ({})", condition);
    values.insert(values.end(), parameters.begin(), parameters.end());
  }

  /// Keeps only the samples of those builds. The tables must have the columns `kind` and `module`.
  void require_samples_of(const ChosenBuilds& builds) {
    require("kind = 'samples'");
    if (!builds) return;
    require(fmt::format("module IN (SELECT id FROM modules WHERE identity IN ({}))",
                        fmt::join(std::vector<std::string_view>(builds->size(), "?"), ", ")),
            SqlValues(builds->begin(), builds->end()));
  }

  /// Keeps at least the blobs that have rows which start in those ranges.
  void require_overlap(std::span<const FileRange> ranges) {
    constexpr std::size_t kMaxRanges = 200;  // SQLite limits the depth of an expression
    if (ranges.size() > kMaxRanges) return;
    std::string condition = "0";
    SqlValues bounds;
    for (const FileRange range : ranges) {
      condition += " OR (last_offset >= ? AND first_offset <= ?)";
      bounds.insert(bounds.end(), {sql_offset(range.start), sql_offset(range.end)});
    }
    require(condition, bounds);
  }

 private:
  void omit(const Omissions& omitted) {
    for (const StoredEvent& event : omitted.events)
      require("event <> ? OR unit <> ?", {event.name, name_of(event.unit)});
    // The run of a rolled-up window may be NULL, for which NOT IN would never be true.
    if (!omitted.runs.empty()) {
      require(fmt::format("coalesce(windows.run, 0) NOT IN (SELECT id FROM runs WHERE name IN ({}))",
                          fmt::join(std::vector<std::string_view>(omitted.runs.size(), "?"), ", ")),
              SqlValues(omitted.runs.begin(), omitted.runs.end()));
    }
    if (omitted.events_of_runs.empty()) return;
    SqlValues pairs;
    for (const auto& [run, event] : omitted.events_of_runs) pairs.insert(pairs.end(), {run, event});
    require(fmt::format("coalesce(windows.run, 0) || ' ' || event NOT IN "
                        "(SELECT id || ' ' || column2 FROM (VALUES {}) JOIN runs ON name = column1)",
                        fmt::join(std::vector<std::string_view>(omitted.events_of_runs.size(), "(?, ?)"), ", ")),
            pairs);
  }
};

/// The columns that `module_in` reads. A query lists them first.
constexpr std::string_view kModuleColumns = "identity, path, build_id, kind, architecture";

inline Module module_in(const SqlRow& row) {
  return {row.text(0), row.text(1), row.text(2), module_kind_named(row.text(3)), architecture_named(row.text(4))};
}

/// The position of the first column after `kSourceColumns`.
constexpr int kAfterSource = static_cast<int>(std::ranges::count(kSourceColumns, ',')) + 1;

/// Reads `kSourceColumns`, which the query must list first.
inline Result<Source> source_in(const Connection& database, const SqlRow& row) {
  const auto kind = source_kind_named(row.text(0));
  const auto unit = period_unit_named(row.text(2));
  if (!kind || !unit) return database.damaged("a source or its unit has an unknown name");
  const std::int64_t weighting = row.integer(5);
  if (!std::in_range<std::uint8_t>(weighting)) return database.damaged("a source's weighting is out of range");
  return Source{*kind,
                row.text(1),
                *unit,
                row.integer(3) != 0,
                row.integer(4) != 0,
                static_cast<std::uint8_t>(weighting),
                row.integer(6) != 0};
}

}  // namespace cfgprof
