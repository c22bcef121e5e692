#include "storage/sqlite/run_queries.h"

#include <algorithm>
#include <map>

#include "storage/sqlite/selected_evidence.h"

namespace cfgprof {

Result<std::vector<StoredRun>> read_local_runs(Connection& database, const Selection& selection) {
  constexpr int kFirst = static_cast<int>(std::ranges::count(kSourceColumns, ',')) + 1;
  SelectedEvidence selected(selection);
  // By their windows, so that a daemon's month of evidence is not scanned.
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
        const TimeRange window{Timestamp(Nanoseconds(row.integer(kFirst + 3))),
                               Timestamp(Nanoseconds(row.integer(kFirst + 4)))};
        const StoredRun first{row.text(kFirst), row.integer(kFirst + 1) != 0, row.text(kFirst + 2), window, {}};
        StoredRun& run = by_name.try_emplace(first.name, first).first->second;
        run.window = covering(run.window, window);
        run.parts.push_back({std::move(source), row.text(kFirst + 5), row.text(kFirst + 6),
                             static_cast<std::uint64_t>(row.integer(kFirst + 7))});
        return {};
      }));
  std::vector<StoredRun> runs;
  runs.reserve(by_name.size());
  for (auto& [name, run] : by_name) runs.push_back(std::move(run));
  return runs;
}

}  // namespace cfgprof
