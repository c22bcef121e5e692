#include "storage/sqlite/upkeep/database_copier.h"

#include "base/bytes/compression.h"
#include "storage/rows/packed_functions.h"
#include "storage/rows/row_columns.h"
#include "storage/sqlite/selected_evidence.h"
#include "storage/sqlite/stored_debug.h"
#include "storage/sqlite/stored_stacks.h"
#include "storage/sqlite/upkeep/side_database.h"

namespace cfgprof {

Result<> DatabaseCopier::copy_builds_and_runs() {
  RETURN_IF_ERROR(from_.each_row(fmt::format("SELECT {}, id, code_hash, file_size FROM modules", kModuleColumns), {},
                                 [&](const SqlRow& row) { return copy_module(row); }));
  return from_.each_row(
      "SELECT id, name, program, host, ended, (SELECT max(last_sequence) FROM batches WHERE run = runs.id) FROM runs",
      {}, [&](const SqlRow& row) { return copy_run(row); });
}

Result<> DatabaseCopier::copy_module(const SqlRow& row) {
  const std::int64_t from_id = row.integer(5);
  Module module = module_in(row);
  if (!row.is_null(6)) {
    ASSIGN_OR_RETURN(module, writer_.claim_code(module, row.text(6)));
  }
  ASSIGN_OR_RETURN(const std::int64_t id, writer_.module_id(module));
  modules_[from_id] = id;
  RETURN_IF_ERROR(copy_rows("SELECT path FROM module_paths WHERE module = ?", from_id,
                            "INSERT OR IGNORE INTO module_paths VALUES (?, ?)", id));
  RETURN_IF_ERROR(copy_functions(from_id, id));
  RETURN_IF_ERROR(copy_debug_extract(from_id, id));
  if (row.is_null(7)) return {};

  const std::int64_t file_size = row.integer(7);
  ASSIGN_OR_RETURN(const std::int64_t stored, writer_.stored_file_size(module).map(sql_count));
  if (stored > file_size) return {};
  if (stored < file_size) RETURN_IF_ERROR(copy_code(from_id, module, file_size));
  return copy_rows("SELECT address, analyser, analysis FROM analyses WHERE module = ?", from_id,
                   "INSERT OR IGNORE INTO analyses VALUES (?, ?, ?, ?)", id);
}

Result<> DatabaseCopier::copy_code(std::int64_t id, const Module& module, std::int64_t file_size) {
  RETURN_IF_ERROR(from_.each_row("SELECT file_offset, bytes FROM code WHERE module = ? AND file_size = ?",
                                 {id, file_size}, [&](const SqlRow& row) -> Result<> {
                                   RETURN_IF_ERROR(check_frame(row.blob(1), CodeChunk::kMaxBytes));
                                   return writer_.add_code(module, file_size,
                                                           {FileOffset{row.count(0)}, row.copy_of_blob(1)});
                                 }));
  return writer_.complete_code(module, file_size);
}

Result<> DatabaseCopier::copy_functions(std::int64_t from_id, std::int64_t id) {
  return from_.each_row("SELECT module, start, used_until, name, code FROM functions WHERE module = ?", {from_id},
                        [&](const SqlRow& row) -> Result<> {
                          const Result<NamedFunction> function =
                              unpack_function(FileOffset{row.count(1)}, row.text(3), row.blob(4));
                          if (!function) return from_.damaged(function.error().message);
                          SqlValues values = row.values();
                          values[0] = id;
                          return to_.run(
                              "INSERT INTO functions VALUES (?, ?, ?, ?, ?) "
                              "ON CONFLICT DO UPDATE SET used_until = max(used_until, excluded.used_until)",
                              values);
                        });
}

Result<> DatabaseCopier::copy_debug_extract(std::int64_t from_id, std::int64_t id) {
  RETURN_IF_ERROR(from_.each_row(
      "SELECT address, end_address, packed FROM source_lines WHERE module = ?", {from_id},
      [&](const SqlRow& row) -> Result<> {
        RETURN_IF_ERROR(check_frame(row.blob(2), PackedLines::kMaxBytes));
        return store_lines(to_, id, {{ElfAddress{row.count(0)}, ElfAddress{row.count(1)}}, row.copy_of_blob(2)});
      }));
  // The two may be of different debug files, whose pieces must not mix.
  ASSIGN_OR_RETURN(const bool has_sections, holds_debug_sections(to_, id));
  ASSIGN_OR_RETURN(const bool can_get_them, holds_debug_sections(from_, from_id));
  if (has_sections || !can_get_them) return {};
  RETURN_IF_ERROR(discard_debug_chunks(to_, id));
  return from_.each_row("SELECT file_size, file_offset, bytes FROM debug_sections WHERE module = ?", {from_id},
                        [&](const SqlRow& row) -> Result<> {
                          RETURN_IF_ERROR(check_frame(row.blob(2), CodeChunk::kMaxBytes));
                          return store_debug_chunk(to_, id, row.count(0),
                                                   {FileOffset{row.count(1)}, row.copy_of_blob(2)});
                        });
}

Result<> DatabaseCopier::copy_run(const SqlRow& row) {
  const std::int64_t from_id = row.integer(0);
  ASSIGN_OR_RETURN(const std::int64_t id,
                   to_.integer("INSERT INTO runs (name, program, host, ended) VALUES (?, ?, ?, ?) "
                               "ON CONFLICT DO UPDATE SET ended = max(ended, excluded.ended) RETURNING id",
                               {row.value(1), row.value(2), row.value(3), row.value(4)}));
  runs_[from_id] = id;
  RETURN_IF_ERROR(copy_rows("SELECT name, value FROM run_facts WHERE run = ?", from_id,
                            "INSERT OR IGNORE INTO run_facts VALUES (?, ?, ?)", id));
  RETURN_IF_ERROR(copy_rows("SELECT bytes, may_be_cut, marks FROM recordings WHERE run = ?", from_id,
                            "INSERT OR IGNORE INTO recordings VALUES (?, ?, ?, ?)", id));
  // `run_sources` describes the run's latest batch, so the database with the later batch wins.
  ASSIGN_OR_RETURN(const auto latest, to_.find_integer("SELECT max(last_sequence) FROM batches WHERE run = ?", {id}));
  if (latest && *latest >= row.integer(5)) return {};
  RETURN_IF_ERROR(to_.run("DELETE FROM run_sources WHERE run = ?", {id}));
  return copy_rows("SELECT rank, source, usable, reason FROM run_sources WHERE run = ?", from_id,
                   "INSERT INTO run_sources VALUES (?, ?, ?, ?, ?)", id);
}

Result<> DatabaseCopier::copy_series(std::int64_t id) {
  return from_.each_row(
      "SELECT source, event, unit, mispredictions, label_key, covers_kernel, weighting, has_stacks FROM series WHERE "
      "id = ?",
      {id}, [&](const SqlRow& row) -> Result<> {
        ASSIGN_OR_RETURN(series_[id], to_.integer("INSERT INTO series VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) "
                                                  "ON CONFLICT DO UPDATE SET source = source RETURNING id",
                                                  row.values()));
        return copy_rows("SELECT key, value FROM series_labels WHERE series = ?", id,
                         "INSERT OR IGNORE INTO series_labels VALUES (?, ?, ?)", series_[id]);
      });
}

Result<> DatabaseCopier::copy_window(std::int64_t window) {
  std::optional<std::int64_t> copy;
  bool is_from_side_database = false;
  RETURN_IF_ERROR(from_.each_row(
      "SELECT run, start_time, end_time, level, name FROM windows LEFT JOIN runs ON run = runs.id WHERE windows.id = ?",
      {window}, [&](const SqlRow& row) -> Result<> {
        SqlValue run = std::monostate();
        if (!row.is_null(0)) {
          ASSIGN_OR_RETURN(run, translate(runs_, row.integer(0)));
          is_from_side_database = is_side_database(from_.path(), to_.path(), row.text(4));
        }
        ASSIGN_OR_RETURN(
            copy, to_.integer("INSERT INTO windows (run, start_time, end_time, level) VALUES (?, ?, ?, ?) RETURNING id",
                              {run, row.value(1), row.value(2), row.value(3)}));
        return {};
      }));
  if (!copy) return from_.damaged("a row is missing");
  // Only a daemon's own side database still needs shipping. Any other input is shipped by its own host.
  if (!is_from_side_database) RETURN_IF_ERROR(to_.run("DELETE FROM unshipped WHERE time_window = ?", {*copy}));
  RETURN_IF_ERROR(from_.each_row(
      "SELECT id, run, sequence, last_sequence, kept, profiled_cpu, added_cpu FROM batches WHERE time_window = ? "
      "ORDER BY id",
      {window}, [&](const SqlRow& row) { return copy_batch(row, *copy); }));
  RETURN_IF_ERROR(
      from_.each_row("SELECT id, series, packed FROM stacks WHERE time_window IN (SELECT id FROM windows WHERE id = ?1 "
                     "OR part_of = ?1)",
                     {window}, [&](const SqlRow& row) { return copy_stacks(row, *copy); }));
  return from_.each_row(
      "SELECT series, module, other_module, kind, count, weight, packed, first_offset, last_offset, by_function FROM "
      "evidence "
      "WHERE time_window IN (SELECT id FROM windows WHERE id = ?1 OR part_of = ?1)",
      {window}, [&](const SqlRow& row) { return copy_evidence(row, *copy); });
}

Result<> DatabaseCopier::copy_batch(const SqlRow& row, std::int64_t window) {
  SqlValues values = row.values();
  values[0] = window;
  ASSIGN_OR_RETURN(values[1], translate(runs_, row.integer(1)));
  ASSIGN_OR_RETURN(const std::int64_t id,
                   to_.integer("INSERT INTO batches (time_window, run, sequence, last_sequence, kept, profiled_cpu, "
                               "added_cpu) VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
                               values));
  return copy_rows("SELECT category, name, count FROM batch_counts WHERE batch = ?", row.integer(0),
                   "INSERT INTO batch_counts VALUES (?, ?, ?, ?)", id);
}

Result<> DatabaseCopier::copy_evidence(const SqlRow& row, std::int64_t window) {
  RETURN_IF_ERROR(check_frame(row.blob(6), kMaxUnpackedBytes));
  if (!row.is_null(9)) RETURN_IF_ERROR(check_frame(row.blob(9), kMaxUnpackedBytes));
  if (!series_.contains(row.integer(0))) RETURN_IF_ERROR(copy_series(row.integer(0)));
  SqlValues values = row.values();
  ASSIGN_OR_RETURN(values[0], translate(series_, row.integer(0)));
  ASSIGN_OR_RETURN(values[1], translate(modules_, row.integer(1)));
  ASSIGN_OR_RETURN(values[2], translate(modules_, row.integer(2)));
  values.emplace_back(window);
  return to_.run(
      "INSERT INTO evidence (series, module, other_module, kind, count, weight, packed, first_offset, last_offset, "
      "by_function, time_window) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      values);
}

Result<> DatabaseCopier::copy_stacks(const SqlRow& row, std::int64_t window) {
  ASSIGN_OR_RETURN(const auto modules, modules_of_stacks(from_, row.integer(0)));
  if (const Result<StackTree> tree = unpack_stacks(row.blob(2), modules); !tree) {
    return from_.damaged(tree.error().message);
  }
  if (!series_.contains(row.integer(1))) RETURN_IF_ERROR(copy_series(row.integer(1)));
  ASSIGN_OR_RETURN(const std::int64_t series, translate(series_, row.integer(1)));
  std::vector<std::int64_t> ids;
  for (const ModuleIndex module : modules) {
    ASSIGN_OR_RETURN(ids.emplace_back(), translate(modules_, sql_count(index_of(module))));
  }
  return insert_packed_stacks(to_, window, series, row.blob(2), ids);
}

Result<> DatabaseCopier::copy_rows(std::string_view select, std::int64_t from_id, std::string_view insert,
                                   std::int64_t to_id) {
  return from_.each_row(select, {from_id}, [&](const SqlRow& row) {
    SqlValues values = row.values();
    values.emplace(values.begin(), to_id);
    return to_.run(insert, values);
  });
}

Result<std::int64_t> DatabaseCopier::translate(const IdMap& ids, std::int64_t id) const {
  const auto found = ids.find(id);
  if (found == ids.end()) return from_.damaged("a row is missing");
  return found->second;
}

/// Refuses a damaged blob, which would otherwise break every report on the merged database.
Result<> DatabaseCopier::check_frame(ByteView frame, std::size_t limit) const {
  const Result<Bytes> plain = decompress(frame, limit);
  if (!plain) return from_.damaged(plain.error().message);
  return {};
}

}  // namespace cfgprof
