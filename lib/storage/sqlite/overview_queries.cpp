#include "storage/sqlite/overview_queries.h"

#include <algorithm>
#include <set>

#include "storage/rows/packed_rows.h"
#include "storage/sqlite/selected_evidence.h"

namespace cfgprof {
namespace {

/// A source, and the numbers of the time steps in which its windows start and end.
using HistoryKey = std::tuple<Source, std::int64_t, std::int64_t>;

void add_to_parts(const std::vector<TickRow>& ticks, const std::string& identity, const std::vector<CodePart>& parts,
                  std::vector<double>& weights) {
  for (std::size_t part = 0; part < parts.size(); ++part) {
    if (parts[part].identity != identity) continue;
    for (const TickRow& tick : ticks) {
      if (parts[part].holds(tick.at.offset)) weights[part] += tick.tally.weight;
    }
  }
}

}  // namespace

Result<std::vector<LabelExposure>> read_label_exposures(Connection& database, const Selection& selection) {
  SelectedEvidence selected(selection);
  selected.require("kind = 'samples'");
  std::vector<LabelExposure> all;
  RETURN_IF_ERROR(database.each_row(
      fmt::format("SELECT {0}, key, value, total(samples), total(weight) FROM "
                  "(SELECT series, {0}, total(count) AS samples, total(weight) AS weight {1} GROUP BY series) "
                  "JOIN series_labels USING (series) GROUP BY key, value, {0}",
                  kSourceColumns, selected.sql),
      selected.values, [&](const SqlRow& row) -> Result<> {
        ASSIGN_OR_RETURN(Source source, source_in(database, row));
        all.push_back({row.text(5), row.text(6), std::move(source), row.count(7), row.real(8)});
        return {};
      }));
  return all;
}

Result<std::vector<HistoryRow>> read_history(Connection& database, const Selection& selection,
                                             std::chrono::seconds step, const std::vector<CodePart>& parts) {
  const std::string key_columns =
      fmt::format("{0}, start_time / {1}, end_time / {1}", kSourceColumns, Nanoseconds(step).count());
  SelectedEvidence selected(selection);
  selected.require("kind = 'samples'");
  std::map<HistoryKey, HistoryRow> rows;
  RETURN_IF_ERROR(
      database.each_row(fmt::format("SELECT {0}, min(start_time), max(end_time), total(weight) {1} GROUP BY {0}",
                                    key_columns, selected.sql),
                        selected.values, [&](const SqlRow& row) -> Result<> {
                          ASSIGN_OR_RETURN(const Source source, source_in(database, row));
                          rows[{source, row.integer(5), row.integer(6)}] = {
                              {row.time(7), row.time(8)}, source, row.real(9), std::vector<double>(parts.size())};
                          return {};
                        }));

  std::set<std::string> identities;
  for (const CodePart& part : parts) identities.insert(part.identity);
  for (const std::string& identity : identities) {
    SelectedEvidence of_module = selected;
    of_module.require("module = (SELECT id FROM modules WHERE identity = ?)", {identity});
    std::map<HistoryKey, PackedRowSum> sums;
    RETURN_IF_ERROR(database.each_row(fmt::format("SELECT {}, packed {}", key_columns, of_module.sql), of_module.values,
                                      [&](const SqlRow& row) -> Result<> {
                                        ASSIGN_OR_RETURN(const Source source, source_in(database, row));
                                        const Result<> added =
                                            sums.try_emplace({source, row.integer(5), row.integer(6)},
                                                             RowSet{.kind = RowKind::Samples})
                                                .first->second.add(row.blob(7));
                                        return added ? added : database.damaged(added.error().message);
                                      }));
    for (auto& [key, sum] : sums) {
      EvidenceGroup samples;
      sum.append_to(samples);
      add_to_parts(samples.ticks, identity, parts, rows.at(key).part_weights);
    }
  }

  std::vector<HistoryRow> all;
  all.reserve(rows.size());
  for (auto& [key, row] : rows) all.push_back(std::move(row));
  return all;
}

Result<std::vector<HostHealth>> read_health(Connection& database, const Selection& selection) {
  std::vector<HostHealth> hosts;
  RETURN_IF_ERROR(database.each_row(
      "SELECT host, max(end_time), total(kept), "
      "total((SELECT total(count) FROM batch_counts WHERE batch = batches.id AND category = 'dropped')), "
      "total(profiled_cpu), total(added_cpu) "
      "FROM batches JOIN runs ON batches.run = runs.id JOIN windows ON time_window = windows.id "
      "WHERE end_time > ? AND start_time < ? GROUP BY host",
      {sql_time(selection.since.value_or(Timestamp::min())), sql_time(selection.until.value_or(Timestamp::max()))},
      [&](const SqlRow& row) {
        hosts.push_back({.host = row.text(0),
                         .last_seen = row.time(1),
                         .kept = row.count(2),
                         .dropped = row.count(3),
                         .profiled_cpu = Nanoseconds(row.integer(4)),
                         .added_cpu = Nanoseconds(row.integer(5))});
      }));
  return hosts;
}

}  // namespace cfgprof
