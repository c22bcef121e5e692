#include "storage/sqlite/sqlite_writer.h"

#include <array>

#include "base/bytes/byte_writer.h"
#include "storage/rows/stored_names.h"
#include "storage/sqlite/schema.h"
#include "storage/sqlite/stored_functions.h"
#include "storage/sqlite/stored_rows.h"
#include "storage/sqlite/stored_stacks.h"

namespace cfgprof {

Result<SqliteWriter> SqliteWriter::open(const std::string& path) {
  ASSIGN_OR_RETURN(Connection database, open_for_writing(path));
  return SqliteWriter(std::move(database));
}

Result<bool> SqliteWriter::add_batch(const RunName& run, std::uint64_t sequence, const Batch& batch) {
  bool is_new = false;
  RETURN_IF_ERROR(database_.transaction([&]() -> Result<> {
    ASSIGN_OR_RETURN(const auto id, run_id(run));
    ASSIGN_OR_RETURN(const auto last_stored,
                     database_.find_integer("SELECT last_sequence FROM batches WHERE run = ? AND sequence <= ? "
                                            "ORDER BY sequence DESC LIMIT 1",
                                            {id, sql_count(sequence)}));
    is_new = !last_stored || *last_stored < sql_count(sequence);
    if (!is_new) return {};
    ASSIGN_OR_RETURN(const auto window,
                     database_.integer("INSERT INTO windows (run, start_time, end_time) VALUES (?, ?, ?) RETURNING id",
                                       {id, sql_time(batch.window.start), sql_time(batch.window.end)}));
    RETURN_IF_ERROR(set_sources(id, batch.sources));
    RETURN_IF_ERROR(add_totals(id, sequence, window, batch.totals));
    return add_evidence(window, batch.evidence,
                        run.program == "cfgprofd" ? std::optional(batch.window.end) : std::nullopt);
  }));
  return is_new;
}

Result<std::int64_t> SqliteWriter::run_id(const RunName& run) {
  ASSIGN_OR_RETURN(const auto found, database_.find_integer("SELECT id FROM runs WHERE name = ?", {run.name}));
  if (found) return *found;
  ASSIGN_OR_RETURN(const auto id,
                   database_.integer("INSERT INTO runs (name, program, host) VALUES (?, ?, ?) RETURNING id",
                                     {run.name, run.program, run.host}));
  const auto unless_zero = [](auto number) { return number > 0 ? fmt::format("{}", number) : ""; };
  const std::array<std::pair<std::string_view, std::string>, 7> facts{
      {{"architecture", run.facts.architecture},
       {"cpu-model", run.facts.cpu.name},
       {"cpu-id", run.facts.cpu.id},
       {"kernel", run.facts.kernel},
       {"budget", unless_zero(run.facts.budget)},
       {"max-delay", unless_zero(run.facts.max_delay.count())},
       {"cfgprof-version", CFGPROF_VERSION}}};
  for (const auto& [name, value] : facts) {
    if (!value.empty()) RETURN_IF_ERROR(database_.run("INSERT INTO run_facts VALUES (?, ?, ?)", {id, name, value}));
  }
  return id;
}

Result<> SqliteWriter::add_start_up_cost(const RunName& run, Nanoseconds cost) {
  return database_.run("INSERT OR IGNORE INTO run_facts SELECT id, 'start-up-cpu', ? FROM runs WHERE name = ?",
                       {cost.count(), run.name});
}

Result<> SqliteWriter::end_run(const RunName& run) {
  return database_.run("UPDATE runs SET ended = 1 WHERE name = ?", {run.name});
}

Result<> SqliteWriter::set_sources(std::int64_t run, std::span<const SourceVerdict> sources) {
  RETURN_IF_ERROR(database_.run("DELETE FROM run_sources WHERE run = ?", {run}));
  std::int64_t rank = 0;
  for (const SourceVerdict& source : sources) {
    RETURN_IF_ERROR(database_.run("INSERT INTO run_sources VALUES (?, ?, ?, ?, ?)",
                                  {run, rank++, name_of(source.kind), source.usable ? 1L : 0L, source.reason}));
  }
  return {};
}

Result<> SqliteWriter::add_totals(std::int64_t run, std::uint64_t sequence, std::int64_t window,
                                  const CollectionTotals& totals) {
  ASSIGN_OR_RETURN(const auto batch,
                   database_.integer("INSERT INTO batches VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?2) RETURNING id",
                                     {run, sql_count(sequence), window, sql_count(totals.kept),
                                      totals.profiled_cpu.count(), totals.added_cpu.count()}));
  for (const CountCategory& category : kCountCategories) {
    for (const auto& [name, count] : totals.*category.counts) {
      RETURN_IF_ERROR(database_.run("INSERT INTO batch_counts VALUES (?, ?, ?, ?)",
                                    {batch, category.name, name, sql_count(count)}));
    }
  }
  return {};
}

Result<> SqliteWriter::add_evidence(std::int64_t window, const Evidence& evidence, std::optional<Timestamp> last_use) {
  std::vector<std::int64_t> modules;
  for (const Module& module : evidence.modules) {
    ASSIGN_OR_RETURN(modules.emplace_back(), module_id(module));
  }
  for (const EvidenceGroup& group : evidence.groups) {
    ASSIGN_OR_RETURN(const auto series, series_id(group));
    for (const PackedRows& rows : pack_rows(group)) {
      const BlobKey key{series, modules.at(index_of(rows.set.module)), std::string(name_of(rows.set.kind)),
                        modules.at(index_of(rows.set.other_module))};
      RETURN_IF_ERROR(insert_rows(database_, window, key, rows));
    }
    const bool fits = group.stacks.frames.size() <= kMaxTreeFrames;
    StackTree folded = fits ? StackTree() : group.stacks;
    fold_stacks(folded, kMaxTreeFrames);
    RETURN_IF_ERROR(insert_stacks(database_, window, series, fits ? group.stacks : folded, modules));
  }
  for (const auto& [module, functions] : evidence.functions) {
    RETURN_IF_ERROR(store_functions(database_, modules.at(index_of(module)), functions, last_use));
  }
  return {};
}

Result<std::int64_t> SqliteWriter::module_id(const Module& module) {
  ASSIGN_OR_RETURN(
      const auto id,
      database_.integer(
          "INSERT INTO modules (identity, kind, path, build_id, architecture) VALUES (?, ?, ?, ?, ?) "
          "ON CONFLICT DO UPDATE SET path = excluded.path, "
          "architecture = iif(architecture = '', excluded.architecture, architecture) RETURNING id",
          {module.identity, name_of(module.kind), module.path, module.build_id, name_of(module.architecture)}));
  RETURN_IF_ERROR(database_.run("INSERT OR IGNORE INTO module_paths VALUES (?, ?)", {id, module.path}));
  return id;
}

Result<std::int64_t> SqliteWriter::series_id(const EvidenceGroup& group) {
  ByteWriter label_key;
  for (const auto& [key, value] : group.labels) {
    label_key.text(key);
    label_key.text(value);
  }
  const Source& source = group.source;
  const SqlValues columns{name_of(source.kind),
                          source.event,
                          name_of(source.unit),
                          source.reports_mispredictions ? 1L : 0L,
                          label_key.view(),
                          source.covers_kernel ? 1L : 0L,
                          std::int64_t{source.weighting},
                          source.has_stacks ? 1L : 0L};
  ASSIGN_OR_RETURN(const auto found,
                   database_.find_integer("SELECT id FROM series WHERE (source, event, unit, mispredictions, "
                                          "label_key, covers_kernel, weighting, has_stacks) = (?, ?, ?, ?, ?, ?, ?, ?)",
                                          columns));
  if (found) return *found;
  ASSIGN_OR_RETURN(const auto id,
                   database_.integer("INSERT INTO series VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id", columns));
  for (const auto& [key, value] : group.labels) {
    RETURN_IF_ERROR(database_.run("INSERT INTO series_labels VALUES (?, ?, ?)", {id, key, value}));
  }
  return id;
}

Result<Module> SqliteWriter::claim_code(Module module, const std::string& code_hash) {
  // Look first, so that the usual case takes no write lock.
  ASSIGN_OR_RETURN(const auto known,
                   database_.find_integer("SELECT id FROM modules WHERE identity = ? AND code_hash = ?",
                                          {module.identity, code_hash}));
  if (known) return module;
  RETURN_IF_ERROR(database_.transaction([&]() -> Result<> {
    ASSIGN_OR_RETURN(const auto conflict,
                     database_.find_integer("SELECT id FROM modules WHERE identity = ? AND code_hash <> ?",
                                            {module.identity, code_hash}));
    if (conflict) module.identity = identity_from_content(code_hash);
    ASSIGN_OR_RETURN(const auto id, module_id(module));
    return database_.run("UPDATE modules SET code_hash = ? WHERE id = ? AND code_hash IS NULL", {code_hash, id});
  }));
  return module;
}

Result<> SqliteWriter::bind_provisional(const std::string& identity, const Module& module) {
  return database_.transaction([&]() -> Result<> {
    ASSIGN_OR_RETURN(const auto old, database_.find_integer("SELECT id FROM modules WHERE identity = ?", {identity}));
    if (!old) return {};
    ASSIGN_OR_RETURN(const auto id, module_id(module));
    RETURN_IF_ERROR(database_.run("UPDATE evidence SET module = ? WHERE module = ?", {id, *old}));
    RETURN_IF_ERROR(database_.run("UPDATE evidence SET other_module = ? WHERE other_module = ?", {id, *old}));
    RETURN_IF_ERROR(database_.run("UPDATE stack_modules SET module = ? WHERE module = ?", {id, *old}));
    return database_.run("DELETE FROM modules WHERE id = ?", {*old});
  });
}

Result<std::uint64_t> SqliteWriter::stored_file_size(const Module& module) {
  ASSIGN_OR_RETURN(const auto size,
                   database_.find_integer("SELECT file_size FROM modules WHERE identity = ?", {module.identity}));
  return size.value_or(0);
}

Result<> SqliteWriter::add_code(const Module& module, std::uint64_t file_size, const CodeChunk& chunk) {
  return database_.transaction([&]() -> Result<> {
    ASSIGN_OR_RETURN(const auto id, module_id(module));
    return database_.run("INSERT OR REPLACE INTO code VALUES (?, ?, ?, ?)",
                         {id, sql_count(file_size), sql_count(raw(chunk.offset)), ByteView(chunk.compressed)});
  });
}

Result<std::int64_t> SqliteWriter::code_pieces(const Module& module, std::uint64_t file_size) {
  return database_.integer(
      "SELECT count(*) FROM code JOIN modules ON module = id WHERE identity = ? AND code.file_size = ?",
      {module.identity, sql_count(file_size)});
}

Result<> SqliteWriter::complete_code(const Module& module, std::uint64_t file_size) {
  return database_.transaction([&]() -> Result<> {
    ASSIGN_OR_RETURN(const auto id, module_id(module));
    ASSIGN_OR_RETURN(const std::uint64_t stored, stored_file_size(module));
    // Keep the larger of two copies of a build, since it has the symbols. Another writer may just have completed one.
    if (stored < file_size) {
      RETURN_IF_ERROR(database_.run("DELETE FROM analyses WHERE module = ?", {id}));
      RETURN_IF_ERROR(database_.run("UPDATE modules SET file_size = ? WHERE id = ?", {sql_count(file_size), id}));
    }
    return database_.run("DELETE FROM code WHERE module = ? AND file_size < ?",
                         {id, sql_count(std::max(stored, file_size))});
  });
}

Result<> SqliteWriter::add_analyses(const Module& module, std::uint64_t file_size, std::string_view analyser,
                                    std::span<const EncodedAnalysis> analyses) {
  return database_.transaction([&]() -> Result<> {
    ASSIGN_OR_RETURN(const auto id,
                     database_.find_integer("SELECT id FROM modules WHERE identity = ? AND file_size = ?",
                                            {module.identity, sql_count(file_size)}));
    if (!id) return {};
    for (const EncodedAnalysis& analysis : analyses) {
      RETURN_IF_ERROR(
          database_.run("INSERT OR REPLACE INTO analyses VALUES (?, ?, ?, ?)",
                        {*id, static_cast<std::int64_t>(analysis.function), analyser, ByteView(analysis.bytes)}));
    }
    return {};
  });
}

}  // namespace cfgprof
