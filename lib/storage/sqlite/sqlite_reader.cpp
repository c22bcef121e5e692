#include "storage/sqlite/sqlite_reader.h"

#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "storage/rows/code_chunks.h"
#include "storage/rows/packed_rows.h"
#include "storage/sqlite/database_summary.h"
#include "storage/sqlite/schema.h"
#include "storage/sqlite/selected_evidence.h"
#include "storage/sqlite/stored_debug.h"
#include "storage/sqlite/stored_evidence.h"
#include "storage/sqlite/stored_functions.h"
#include "storage/sqlite/stored_stacks.h"

namespace cfgprof {
namespace {

/// A module that only called others is in these tables, and has no evidence of its own.
constexpr std::string_view kModulesOfStacks = "stacks JOIN stack_modules ON tree = stacks.id";

/// A source, and the numbers of the time steps in which its windows start and end.
using HistoryKey = std::tuple<Source, std::int64_t, std::int64_t>;

/// What one series holds of one module.
struct SeriesSum {
  std::optional<TimeRange> seen;
  Tally samples;
};

template <typename Key, typename Value>
std::vector<Value> values_of(std::map<Key, Value> map) {
  std::vector<Value> values;
  values.reserve(map.size());
  for (auto& [key, value] : map) values.push_back(std::move(value));
  return values;
}

void add_to_parts(const std::vector<TickRow>& ticks, const std::string& identity, const std::vector<CodePart>& parts,
                  std::vector<double>& weights) {
  for (std::size_t part = 0; part < parts.size(); ++part) {
    if (parts[part].identity != identity) continue;
    for (const TickRow& tick : ticks) {
      if (parts[part].holds(tick.at.offset)) weights[part] += tick.tally.weight;
    }
  }
}

/// Answers the queries of reports from one SQLite file, one at a time.
class SqliteReader final : public EvidenceReader {
 public:
  explicit SqliteReader(Connection database) : database_(std::move(database)) {}

  Result<std::vector<StoredBuild>> builds(const Selection& selection) override {
    const std::scoped_lock lock(mutex_);
    std::map<std::int64_t, StoredBuild> by_id;
    RETURN_IF_ERROR(database_.each_row(
        fmt::format("SELECT {}, id, file_size, code_hash, "
                    "EXISTS (SELECT 1 FROM debug_sections WHERE module = id AND file_offset = 0) FROM modules",
                    kModuleColumns),
        {}, [&](const SqlRow& row) {
          by_id[row.integer(5)] = {.summary = {.module = module_in(row), .code_stored = !row.is_null(6)},
                                   .file_size = row.count(6),
                                   .code_hash = row.text(7),
                                   .has_debug_extract = row.integer(8) != 0};
        }));
    RETURN_IF_ERROR(database_.each_row("SELECT module, path FROM module_paths", {},
                                       [&](const SqlRow& row) { by_id[row.integer(0)].paths.push_back(row.text(1)); }));
    // A month has a hundred thousand blobs, and summing them here is several times quicker than GROUP BY.
    std::map<std::pair<std::int64_t, std::int64_t>, SeriesSum> sums;  // by module and series
    for (const auto& [columns, tables] :
         {std::pair{"count * (kind = 'samples'), weight * (kind = 'samples')", std::string_view("evidence")},
          {"0, 0", kModulesOfStacks}}) {
      const SelectedEvidence selected(selection, tables);
      RETURN_IF_ERROR(
          database_.each_row(fmt::format("SELECT module, series, start_time, end_time, {} {}", columns, selected.sql),
                             selected.values, [&](const SqlRow& row) {
                               SeriesSum& sum = sums[{row.integer(0), row.integer(1)}];
                               sum.seen = covering(sum.seen, {row.time(2), row.time(3)});
                               sum.samples += {.count = row.count(4), .weight = row.real(5)};
                             }));
    }
    for (const auto& [key, sum] : sums) RETURN_IF_ERROR(add_exposure(key.second, sum, by_id[key.first]));
    for (auto& [id, build] : by_id) std::ranges::sort(build.exposures, {}, &Exposure::source);
    return values_of(std::move(by_id));
  }

  Result<std::vector<StoredRun>> local_runs(const Selection& selection) override {
    const std::scoped_lock lock(mutex_);
    SelectedEvidence selected(selection);
    SelectedEvidence callers(selection, kModulesOfStacks);
    // Selecting by window avoids a scan of a daemon's month of evidence.
    for (SelectedEvidence* each : {&selected, &callers})
      each->require(
          "time_window IN (SELECT w.id FROM windows w JOIN runs r ON w.run = r.id "
          "WHERE program IN ('record', 'import'))");
    SqlValues values = selected.values;
    values.insert(values.end(), callers.values.begin(), callers.values.end());
    std::map<std::string, StoredRun> by_name;
    RETURN_IF_ERROR(database_.each_row(
        fmt::format("SELECT {0}, name, program = 'import', host, first_start, last_end, "
                    "(SELECT value FROM series_labels l WHERE l.series = seen.series AND key = 'command'), identity, "
                    "samples FROM (SELECT {0}, run, series, module, min(start_time) AS first_start, "
                    "max(end_time) AS last_end, total(samples) AS samples FROM ("
                    "SELECT {0}, run, series, module, start_time, end_time, count * (kind = 'samples') AS samples {1} "
                    "UNION ALL SELECT {0}, run, series, module, start_time, end_time, 0 {2}) "
                    "GROUP BY run, series, module) seen JOIN runs ON run = runs.id JOIN modules ON module = modules.id",
                    kSourceColumns, selected.sql, callers.sql),
        values, [&](const SqlRow& row) -> Result<> {
          ASSIGN_OR_RETURN(Source source, source_in(database_, row));
          const TimeRange window{row.time(kAfterSource + 3), row.time(kAfterSource + 4)};
          const StoredRun first{
              row.text(kAfterSource), row.integer(kAfterSource + 1) != 0, row.text(kAfterSource + 2), window, {}};
          StoredRun& run = by_name.try_emplace(first.name, first).first->second;
          run.window = covering(run.window, window);
          run.parts.push_back(
              {std::move(source), row.text(kAfterSource + 5), row.text(kAfterSource + 6), row.count(kAfterSource + 7)});
          return {};
        }));
    return values_of(std::move(by_name));
  }

  Result<Evidence> evidence(const Selection& selection, const std::string& identity, EvidenceDetail detail) override {
    const std::scoped_lock lock(mutex_);
    return sum_stored_evidence(database_, selection, identity, detail, nullptr);
  }

  Result<Evidence> evidence_in(const Selection& selection, const CodePart& part, EvidenceDetail detail) override {
    const std::scoped_lock lock(mutex_);
    return sum_stored_evidence(database_, selection, part.identity, detail, &part);
  }

  Result<Evidence> sample_sums(const Selection& selection, const std::string& identity) override {
    return sum_stored_samples(database_, mutex_, selection, identity);
  }

  Result<Evidence> stacks(const Selection& selection) override {
    const std::scoped_lock lock(mutex_);
    return sum_stored_stacks(database_, selection);
  }

  Result<std::vector<NamedFunction>> named_functions(const Selection& selection, const std::string& identity) override {
    const std::scoped_lock lock(mutex_);
    return read_stored_functions(database_, identity, selection.since);
  }

  Result<std::shared_ptr<LazyBytes>> code(const std::string& identity) override {
    const std::scoped_lock lock(mutex_);
    ASSIGN_OR_RETURN(const auto size,
                     database_.integer("SELECT file_size FROM modules WHERE identity = ?", {identity}));
    ASSIGN_OR_RETURN(const auto id, database_.integer("SELECT id FROM modules WHERE identity = ?", {identity}));
    ASSIGN_OR_RETURN(const auto starts,
                     database_.integers("SELECT file_offset FROM code WHERE module = ? AND file_size = ?", {id, size}));
    return LazyBytes::make(size, {starts.begin(), starts.end()},
                           [this, id, size](std::uint64_t offset, std::span<std::uint8_t> room) -> Result<> {
                             ASSIGN_OR_RETURN(const Bytes chunk, code_chunk({id, size, sql_count(offset)}));
                             const Result<> unpacked = unpack_code_chunk(chunk, room);
                             return unpacked ? unpacked : database_.damaged(unpacked.error().message);
                           });
  }

  Result<std::optional<DebugExtract>> debug_extract(const std::string& identity) override {
    const std::scoped_lock lock(mutex_);
    return read_debug_extract(database_, identity);
  }

  Result<std::optional<Bytes>> analysis(const std::string& identity, ElfAddress function,
                                        std::string_view analyser) override {
    const std::scoped_lock lock(mutex_);
    std::optional<Bytes> found;
    RETURN_IF_ERROR(database_.each_row(
        "SELECT analysis FROM analyses JOIN modules ON module = id WHERE identity = ? AND address = ? AND analyser = ?",
        {identity, static_cast<std::int64_t>(function), analyser},
        [&](const SqlRow& row) { found = row.copy_of_blob(0); }));
    return found;
  }

  Result<CpuModel> cpu_model(const Selection& selection, const std::string& identity) override {
    const std::scoped_lock lock(mutex_);
    SelectedEvidence selected(selection);
    selected.require("module = (SELECT id FROM modules WHERE identity = ?)", {identity});
    CpuModel cpu;
    RETURN_IF_ERROR(database_.each_row(
        fmt::format("SELECT max(iif(name = 'cpu-model', value, '')), max(iif(name = 'cpu-id', value, '')) "
                    "FROM run_facts WHERE name IN ('cpu-model', 'cpu-id') AND run IN "
                    "(SELECT run FROM batches WHERE time_window IN (SELECT time_window {})) "
                    "GROUP BY run ORDER BY run DESC LIMIT 1",
                    selected.sql),
        selected.values, [&](const SqlRow& row) { cpu = {row.text(0), row.text(1)}; }));
    return cpu;
  }

  Result<DatabaseSummary> summary() override {
    const std::scoped_lock lock(mutex_);
    return summarise(database_);
  }

  Result<std::vector<LabelExposure>> label_exposures(const Selection& selection, const ChosenBuilds& builds) override {
    const std::scoped_lock lock(mutex_);
    SelectedEvidence selected(selection);
    selected.require_samples_of(builds);
    std::vector<LabelExposure> all;
    RETURN_IF_ERROR(database_.each_row(
        fmt::format("SELECT {0}, key, value, total(samples), total(weight) FROM "
                    "(SELECT series, {0}, total(count) AS samples, total(weight) AS weight {1} GROUP BY series) "
                    "JOIN series_labels USING (series) GROUP BY key, value, {0}",
                    kSourceColumns, selected.sql),
        selected.values, [&](const SqlRow& row) -> Result<> {
          ASSIGN_OR_RETURN(Source source, source_in(database_, row));
          all.push_back({row.text(kAfterSource), row.text(kAfterSource + 1), std::move(source),
                         row.count(kAfterSource + 2), row.real(kAfterSource + 3)});
          return {};
        }));
    return all;
  }

  Result<std::vector<HistoryRow>> history(const Selection& selection, const ChosenBuilds& builds,
                                          std::chrono::seconds step, const std::vector<CodePart>& parts) override {
    const std::scoped_lock lock(mutex_);
    const std::string key_columns =
        fmt::format("{0}, start_time / {1}, end_time / {1}", kSourceColumns, Nanoseconds(step).count());
    SelectedEvidence selected(selection);
    selected.require_samples_of(builds);
    std::map<HistoryKey, HistoryRow> rows;
    RETURN_IF_ERROR(
        database_.each_row(fmt::format("SELECT {0}, min(start_time), max(end_time), total(weight) {1} GROUP BY {0}",
                                       key_columns, selected.sql),
                           selected.values, [&](const SqlRow& row) -> Result<> {
                             ASSIGN_OR_RETURN(const Source source, source_in(database_, row));
                             rows[{source, row.integer(kAfterSource), row.integer(kAfterSource + 1)}] = {
                                 {row.time(kAfterSource + 2), row.time(kAfterSource + 3)},
                                 source,
                                 row.real(kAfterSource + 4),
                                 std::vector<double>(parts.size())};
                             return {};
                           }));

    std::set<std::string> identities;
    for (const CodePart& part : parts) identities.insert(part.identity);
    for (const std::string& identity : identities) {
      SelectedEvidence of_module = selected;
      of_module.require("module = (SELECT id FROM modules WHERE identity = ?)", {identity});
      std::vector<FileRange> ranges;
      for (const CodePart& part : parts) {
        if (part.identity == identity) std::ranges::copy(part.ranges, std::back_inserter(ranges));
      }
      of_module.require_overlap(ranges);
      std::map<HistoryKey, PackedRowSum> sums;
      const auto add_blob = [&](const SqlRow& row) -> Result<> {
        ASSIGN_OR_RETURN(const Source source, source_in(database_, row));
        const HistoryKey key{source, row.integer(kAfterSource), row.integer(kAfterSource + 1)};
        const Result<> added =
            sums.try_emplace(key, RowSet{.kind = RowKind::Samples}).first->second.add(row.blob(kAfterSource + 2));
        return added ? added : database_.damaged(added.error().message);
      };
      RETURN_IF_ERROR(database_.each_row(fmt::format("SELECT {}, packed {}", key_columns, of_module.sql),
                                         of_module.values, add_blob));
      for (auto& [key, sum] : sums) {
        EvidenceGroup samples;
        sum.append_to(samples);
        add_to_parts(samples.ticks, identity, parts, rows.at(key).part_weights);
      }
    }
    return values_of(std::move(rows));
  }

  Result<std::vector<HostHealth>> health(const Selection& selection) override {
    const std::scoped_lock lock(mutex_);
    std::vector<HostHealth> hosts;
    RETURN_IF_ERROR(database_.each_row(
        "SELECT host, program = 'cfgprofd' AS is_daemon, min(start_time), max(end_time), total(kept), "
        "total((SELECT total(count) FROM batch_counts WHERE batch = batches.id AND category = 'dropped' "
        "AND name NOT IN ('excluded', 'duplicate', 'idle'))), "
        "total(profiled_cpu), total(added_cpu), "
        "max((SELECT value + 0 FROM run_facts f WHERE f.run = runs.id AND f.name = 'budget')), "
        "max((SELECT value + 0 FROM run_facts f WHERE f.run = runs.id AND f.name = 'max-delay')) "
        "FROM batches JOIN runs ON batches.run = runs.id JOIN windows ON time_window = windows.id "
        "WHERE end_time > ? AND start_time < ? GROUP BY host, is_daemon",
        {sql_time(selection.since.value_or(Timestamp::min())), sql_time(selection.until.value_or(Timestamp::max()))},
        [&](const SqlRow& row) {
          hosts.push_back({.host = row.text(0),
                           .is_daemon = row.integer(1) != 0,
                           .seen = {row.time(2), row.time(3)},
                           .kept = row.count(4),
                           .dropped = row.count(5),
                           .profiled_cpu = Nanoseconds(row.integer(6)),
                           .added_cpu = Nanoseconds(row.integer(7)),
                           .budget = row.real(8),
                           .max_delay = Nanoseconds(row.integer(9))});
        }));
    return hosts;
  }

 private:
  /// A copy, so that other threads can use the database while it is unpacked.
  Result<Bytes> code_chunk(const SqlValues& key) {
    const std::scoped_lock lock(mutex_);
    Bytes chunk;
    RETURN_IF_ERROR(database_.each_row("SELECT bytes FROM code WHERE (module, file_size, file_offset) = (?, ?, ?)", key,
                                       [&](const SqlRow& row) { chunk = row.copy_of_blob(0); }));
    return chunk;
  }

  Result<> add_exposure(std::int64_t series, const SeriesSum& sum, StoredBuild& build) {
    static const std::string kSelect = fmt::format("SELECT {} FROM series WHERE id = ?", kSourceColumns);
    build.summary.samples = saturating_add(build.summary.samples, sum.samples.count);
    if (sum.seen) build.summary.seen = covering(build.summary.seen, *sum.seen);
    return database_.each_row(kSelect, {series}, [&](const SqlRow& row) -> Result<> {
      ASSIGN_OR_RETURN(Source source, source_in(database_, row));
      auto exposure = std::ranges::find(build.exposures, source, &Exposure::source);
      if (exposure == build.exposures.end()) exposure = build.exposures.insert(exposure, {std::move(source), 0});
      exposure->weight += sum.samples.weight;
      return {};
    });
  }

  std::mutex mutex_;
  Connection database_;
};

}  // namespace

Result<std::unique_ptr<EvidenceReader>> open_sqlite_reader(const std::string& path) {
  ASSIGN_OR_RETURN(Connection database, open_for_reading(path));
  // One long transaction, so that totals and rows agree even if a collector writes meanwhile.
  RETURN_IF_ERROR(database.run("BEGIN"));
  return std::make_unique<SqliteReader>(std::move(database));
}

}  // namespace cfgprof
