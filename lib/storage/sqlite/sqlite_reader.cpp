#include "storage/sqlite/sqlite_reader.h"

#include <algorithm>

#include "base/bytes/compression.h"
#include "storage/rows/code_chunks.h"
#include "storage/rows/evidence_sum.h"
#include "storage/sqlite/database_summary.h"
#include "storage/sqlite/overview_queries.h"
#include "storage/sqlite/run_queries.h"
#include "storage/sqlite/schema.h"
#include "storage/sqlite/selected_evidence.h"

namespace cfgprof {
namespace {

/// Answers the queries of reports from one SQLite file.
class SqliteReader final : public EvidenceReader {
 public:
  explicit SqliteReader(Connection database) : database_(std::move(database)) {}

  Result<std::vector<StoredBuild>> builds(const Selection& selection) override {
    std::map<std::int64_t, StoredBuild> by_id;
    RETURN_IF_ERROR(database_.each_row(
        fmt::format("SELECT {}, id, file_size, code_hash FROM modules", kModuleColumns), {}, [&](const SqlRow& row) {
          by_id[row.integer(5)] = {.summary = {.module = module_in(row), .code_stored = !row.is_null(6)},
                                   .file_size = row.count(6),
                                   .code_hash = row.text(7)};
        }));
    RETURN_IF_ERROR(database_.each_row("SELECT module, path FROM module_paths", {},
                                       [&](const SqlRow& row) { by_id[row.integer(0)].paths.push_back(row.text(1)); }));
    const SelectedEvidence selected(selection);
    RETURN_IF_ERROR(database_.each_row(
        fmt::format("SELECT {0}, module, total(count * (kind = 'samples')), total(weight * (kind = 'samples')), "
                    "min(start_time), max(end_time) {1} GROUP BY module, {0}",
                    kSourceColumns, selected.sql),
        selected.values, [&](const SqlRow& row) { return add_exposure(row, by_id[row.integer(5)]); }));

    std::vector<StoredBuild> all;
    all.reserve(by_id.size());
    for (auto& [id, build] : by_id) all.push_back(std::move(build));
    return all;
  }

  Result<std::vector<StoredRun>> local_runs(const Selection& selection) override {
    return read_local_runs(database_, selection);
  }

  Result<std::vector<LabelSummary>> labels(const Selection& selection,
                                           const std::vector<std::string>& identities) override {
    std::map<std::pair<std::string, std::string>, std::uint64_t> samples;
    for (const std::string& identity : identities) {
      SelectedEvidence selected(selection);
      selected.require("kind = 'samples' AND module = (SELECT id FROM modules WHERE identity = ?)", {identity});
      RETURN_IF_ERROR(database_.each_row(
          fmt::format("SELECT key, value, samples FROM (SELECT series, total(count) AS samples {} GROUP BY series) "
                      "JOIN series_labels USING (series)",
                      selected.sql),
          selected.values, [&](const SqlRow& row) { samples[{row.text(0), row.text(1)}] += row.integer(2); }));
    }
    std::vector<LabelSummary> all;
    all.reserve(samples.size());
    for (const auto& [label, count] : samples) all.push_back({label.first, label.second, count});
    return all;
  }

  Result<Evidence> evidence(const Selection& selection, const std::string& identity, EvidenceDetail detail) override {
    return sum_evidence(selection, identity, detail, nullptr);
  }

  Result<Evidence> evidence_in(const Selection& selection, const CodePart& part, EvidenceDetail detail) override {
    return sum_evidence(selection, part.identity, detail, &part);
  }

  Result<FileDescriptor> code(const std::string& identity) override {
    ASSIGN_OR_RETURN(const auto size,
                     database_.integer("SELECT file_size FROM modules WHERE identity = ?", {identity}));
    ASSIGN_OR_RETURN(FileDescriptor file, make_code_file(size));
    RETURN_IF_ERROR(database_.each_row(
        "SELECT file_offset, bytes FROM code JOIN modules ON module = id AND code.file_size = modules.file_size "
        "WHERE identity = ?",
        {identity}, [&](const SqlRow& row) -> Result<> {
          const Result<Bytes> plain = decompress(row.blob(1), CodeChunk::kMaxBytes);
          if (!plain) return database_.damaged(plain.error().message);
          return write_code_at(file, row.count(0), *plain);
        }));
    return file;
  }

  Result<std::optional<Bytes>> analysis(const std::string& identity, ElfAddress function,
                                        std::string_view analyser) override {
    std::optional<Bytes> found;
    RETURN_IF_ERROR(database_.each_row(
        "SELECT analysis FROM analyses JOIN modules ON module = id WHERE identity = ? AND address = ? AND analyser = ?",
        {identity, static_cast<std::int64_t>(function), analyser},
        [&](const SqlRow& row) { found = row.copy_of_blob(0); }));
    return found;
  }

  Result<CpuModel> cpu_model(const Selection& selection, const std::string& identity) override {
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

  Result<DatabaseSummary> summary() override { return summarise(database_); }

  Result<std::vector<LabelExposure>> label_exposures(const Selection& selection) override {
    return read_label_exposures(database_, selection);
  }

  Result<std::vector<HistoryRow>> history(const Selection& selection, std::chrono::seconds step,
                                          const std::vector<CodePart>& parts) override {
    return read_history(database_, selection, step, parts);
  }

  Result<std::vector<HostHealth>> health(const Selection& selection) override {
    return read_health(database_, selection);
  }

 private:
  Result<Evidence> sum_evidence(const Selection& selection, const std::string& identity, EvidenceDetail detail,
                                const CodePart* only) {
    ASSIGN_OR_RETURN(const auto id, database_.integer("SELECT id FROM modules WHERE identity = ?", {identity}));
    SelectedEvidence selected(selection);
    if (detail == EvidenceDetail::SamplesOnly) {
      selected.require("module = ? AND kind = 'samples'", {id});
    } else if (only != nullptr) {
      selected.require("module = ?", {id});
    } else {
      selected.require("module = ? OR (other_module = ? AND other_module <> module)", {id, id});
    }
    for (const RowKindInfo& each : kRowKinds) {
      if (!is_included(each.blob_kind, detail)) selected.require("kind <> ?", {each.name});
    }

    std::map<std::int64_t, ModuleIndex> indices{{id, module_index(0)}};
    const auto index = [&](std::int64_t module) {
      return indices.try_emplace(module, module_index(indices.size())).first->second;
    };
    EvidenceSum sum(only);
    RETURN_IF_ERROR(database_.each_row(
        fmt::format("SELECT {}, kind, module, other_module, packed {}", kSourceColumns, selected.sql), selected.values,
        [&](const SqlRow& row) -> Result<> {
          ASSIGN_OR_RETURN(const Source source, source_in(database_, row));
          const std::optional<RowKind> kind = row_kind_named(row.text(5));
          if (!kind) return database_.damaged("unknown kind of rows");
          const Result<> added = sum.add(source, {index(row.integer(6)), index(row.integer(7)), *kind}, row.blob(8));
          return added ? added : database_.damaged(added.error().message);
        }));
    Result<std::vector<EvidenceGroup>> groups = sum.finish();
    if (!groups) return database_.damaged(groups.error().message);
    // Some kinds of tick share a blob, so SQL could not leave all the unwanted ones out.
    for (const RowKindInfo& each : kRowKinds) {
      if (is_included(each.kind, detail) || !is_included(each.blob_kind, detail)) continue;
      for (EvidenceGroup& group : *groups) {
        std::erase_if(group.ticks, [&](const TickRow& tick) { return tick.role == each.tick_role; });
      }
    }

    Evidence evidence{std::vector<Module>(indices.size()), std::move(*groups)};
    for (const auto& [module, position] : indices) {
      Module& slot = evidence.modules[index_of(position)];
      RETURN_IF_ERROR(database_.each_row(fmt::format("SELECT {} FROM modules WHERE id = ?", kModuleColumns), {module},
                                         [&](const SqlRow& row) { slot = module_in(row); }));
    }
    return evidence;
  }

  Result<> add_exposure(const SqlRow& row, StoredBuild& build) const {
    ASSIGN_OR_RETURN(Source source, source_in(database_, row));
    build.exposures.push_back({std::move(source), row.real(7)});
    build.summary.samples += row.integer(6);
    const TimeRange window{row.time(8), row.time(9)};
    build.summary.seen = covering(build.summary.seen, window);
    return {};
  }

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
