#pragma once

#include "model/evidence/evidence_reader.h"
#include "storage/rows/stored_names.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

/// The FROM and WHERE of a query for the selected evidence, and the values of its parameters.
struct SelectedEvidence {
  std::string sql = " FROM evidence JOIN windows ON time_window = windows.id JOIN series ON series = series.id WHERE 1";
  SqlValues values;

  explicit SelectedEvidence(const Selection& selection) {
    if (selection.since) require("end_time > ?", {selection.since->time_since_epoch().count()});
    if (selection.until) require("start_time < ?", {selection.until->time_since_epoch().count()});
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

 private:
  void omit(const Omissions& omitted) {
    for (const StoredEvent& event : omitted.events)
      require("event <> ? OR unit <> ?", {event.name, name_of(event.unit)});
    // A window that has been rolled up has no run.
    if (!omitted.runs.empty()) {
      require(fmt::format("coalesce(windows.run, 0) NOT IN (SELECT id FROM runs WHERE name IN ({}))",
                          repeated("?", omitted.runs.size())),
              SqlValues(omitted.runs.begin(), omitted.runs.end()));
    }
    if (omitted.events_of_runs.empty()) return;
    SqlValues pairs;
    for (const auto& [run, event] : omitted.events_of_runs) pairs.insert(pairs.end(), {run, event});
    require(fmt::format("coalesce(windows.run, 0) || ' ' || event NOT IN "
                        "(SELECT id || ' ' || column2 FROM (VALUES {}) JOIN runs ON name = column1)",
                        repeated("(?, ?)", omitted.events_of_runs.size())),
            pairs);
  }

  static std::string repeated(std::string_view item, std::size_t times) {
    std::string list;
    for (std::size_t i = 0; i < times; ++i) list.append(i == 0 ? "" : ", ").append(item);
    return list;
  }
};

/// The first columns of a row that `module_in` reads.
constexpr std::string_view kModuleColumns = "identity, path, build_id, kind";

inline Module module_in(const SqlRow& row) {
  return {
      .identity = row.text(0), .path = row.text(1), .build_id = row.text(2), .kind = module_kind_named(row.text(3))};
}

/// The first columns of a row that `source_in` reads.
constexpr std::string_view kSourceColumns = "source, event, unit, mispredictions, covers_kernel";

inline Result<Source> source_in(const Connection& database, const SqlRow& row) {
  const auto kind = source_kind_named(row.text(0));
  const auto unit = period_unit_named(row.text(2));
  if (!kind || !unit) return database.damaged("a source or its unit has an unknown name");
  return Source{*kind, row.text(1), *unit, row.integer(3) != 0, row.integer(4) != 0};
}

}  // namespace cfgprof
