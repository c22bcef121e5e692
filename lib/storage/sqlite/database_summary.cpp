#include "storage/sqlite/database_summary.h"

#include "storage/rows/stored_names.h"

namespace cfgprof {
namespace {

Result<RunSummary> run_summary(Connection& database, std::int64_t id) {
  RunSummary run;
  RETURN_IF_ERROR(database.each_row(
      "SELECT name, program, host, ended, min(start_time), max(end_time) FROM runs "
      "JOIN batches ON batches.run = runs.id JOIN windows ON time_window = windows.id WHERE runs.id = ?",
      {id}, [&](const SqlRow& row) {
        run = {.id = row.text(0),
               .program = row.text(1),
               .host = row.text(2),
               .window = {row.time(4), row.time(5)},
               .ended = row.integer(3) != 0};
      }));
  RETURN_IF_ERROR(database.each_row("SELECT source, usable, reason FROM run_sources WHERE run = ? ORDER BY rank", {id},
                                    [&](const SqlRow& row) -> Result<> {
                                      const auto kind = source_kind_named(row.text(0));
                                      if (!kind) return database.damaged("a source has an unknown name");
                                      run.sources.push_back({*kind, row.integer(1) != 0, row.text(2)});
                                      return {};
                                    }));
  ASSIGN_OR_RETURN(run.totals, sum_batches(database, "run = ?", {id}));
  // The start-up cost is a part of the first batch's totals, so it is left out once that batch is gone.
  RETURN_IF_ERROR(database.each_row(
      "SELECT value FROM run_facts JOIN batches USING (run) WHERE run = ? AND name = 'start-up-cpu' AND sequence = 0",
      {id}, [&](const SqlRow& row) { run.start_up_cpu = Nanoseconds(row.integer(0)); }));
  return run;
}

}  // namespace

Result<CollectionTotals> sum_batches(Connection& database, std::string_view condition, const SqlValues& values) {
  CollectionTotals totals;
  // SQL's `total()`, unlike `sum()`, cannot overflow.
  RETURN_IF_ERROR(database.each_row(
      fmt::format("SELECT total(kept), total(profiled_cpu), total(added_cpu) FROM batches WHERE {}", condition), values,
      [&](const SqlRow& row) {
        totals.kept = row.integer(0);
        totals.profiled_cpu = Nanoseconds(row.integer(1));
        totals.added_cpu = Nanoseconds(row.integer(2));
      }));
  RETURN_IF_ERROR(
      database.each_row(fmt::format("SELECT category, name, total(count) FROM batch_counts JOIN batches ON batch = id "
                                    "WHERE {} GROUP BY 1, 2",
                                    condition),
                        values, [&](const SqlRow& row) { add_count(totals, row.text(0), row.text(1), row.count(2)); }));
  return totals;
}

Result<DatabaseSummary> summarise(Connection& database) {
  ASSIGN_OR_RETURN(const Connection::FileState file, database.file_state());
  DatabaseSummary summary{.path = database.path(), .bytes = file.bytes, .schema_version = file.schema_version};
  ASSIGN_OR_RETURN(summary.builds, database.integer("SELECT count(*) FROM modules"));
  ASSIGN_OR_RETURN(summary.runs, database.integer("SELECT count(*) FROM runs"));
  ASSIGN_OR_RETURN(summary.totals, sum_batches(database, "TRUE", {}));
  ASSIGN_OR_RETURN(const auto last_run, database.find_integer("SELECT run FROM batches ORDER BY id DESC LIMIT 1"));
  if (last_run) {
    ASSIGN_OR_RETURN(summary.last_run, run_summary(database, *last_run));
  }
  return summary;
}

}  // namespace cfgprof
