#include "storage/sqlite/run_queries.h"

#include <algorithm>
#include <map>

#include "storage/sqlite/selected_evidence.h"

namespace cfgprof {

Result<std::vector<StoredRun>> read_local_runs(Connection& database, const Selection& selection) {
  constexpr int kName = static_cast<int>(std::ranges::count(kSourceColumns, ',')) + 1;  // the column after the source's
  SelectedEvidence selected(selection);
  // Selecting by window avoids a scan of a daemon's month of evidence.
  selected.require(
      "time_window IN (SELECT w.id FROM windows w JOIN runs r ON w.run = r.id WHERE program IN ('record', 'import'))");
  std::map<std::string, StoredRun> by_name;
  RETURN_IF_ERROR(database.each_row(
      fmt::format("SELECT {0}, name, program = 'import', host, first_start, last_end, "
                  "(SELECT value FROM series_labels l WHERE l.series = seen.series AND key = 'command'), identity, "
                  "samples FROM (SELECT {0}, run, series, module, min(start_time) AS first_start, "
                  "max(end_time) AS last_end, total(count * (kind = 'samples')) AS samples {1} "
                  "GROUP BY run, series, module) seen JOIN runs ON run = runs.id JOIN modules ON module = modules.id",
                  kSourceColumns, selected.sql),
      selected.values, [&](const SqlRow& row) -> Result<> {
        ASSIGN_OR_RETURN(Source source, source_in(database, row));
        const TimeRange window{row.time(kName + 3), row.time(kName + 4)};
        const StoredRun first{row.text(kName), row.integer(kName + 1) != 0, row.text(kName + 2), window, {}};
        StoredRun& run = by_name.try_emplace(first.name, first).first->second;
        run.window = covering(run.window, window);
        run.parts.push_back({std::move(source), row.text(kName + 5), row.text(kName + 6), row.count(kName + 7)});
        return {};
      }));
  std::vector<StoredRun> runs;
  runs.reserve(by_name.size());
  for (auto& [name, run] : by_name) runs.push_back(std::move(run));
  return runs;
}

}  // namespace cfgprof
