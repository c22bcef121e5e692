#pragma once

#include <string>

#include "storage/clickhouse/selected_rows.h"

namespace cfgprof {

/// SQL expressions on the table `evidence`, which say how its rows are summed into new ones.
struct SummingRule {
  std::string table;     // of the new rows
  std::uint64_t id = 0;  // their `sequence`
  std::string series;    // rows with different values stay apart
  std::string label_keys;
  std::string label_values;
  // Aggregates.
  std::string run;
  std::string start_time;
  std::string end_time;
};

/// Has the server sum the rows, in slices that bound its memory.
Result<> insert_summed_evidence(ClickHouseClient& client, const FleetRows& from, const SummingRule& rule);

/// The sum of the rows' counts, by which a sum is checked before anything relies on it.
Result<std::uint64_t> total_count_of(ClickHouseClient& client, const FleetRows& rows);

}  // namespace cfgprof
