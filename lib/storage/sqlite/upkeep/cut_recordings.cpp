#include "storage/sqlite/upkeep/cut_recordings.h"

#include <fmt/format.h>

#include <string_view>

#include "model/code/module.h"

namespace cfgprof {
namespace {

/// A condition on a row `cut` of `recordings`. The comparison of the first marks lets SQLite use the index.
constexpr std::string_view kHasLongerCopy =
    "cut.may_be_cut AND cut.marks <> '' AND EXISTS (SELECT 1 FROM recordings longer "
    "WHERE substr(longer.marks, 1, 16) = substr(cut.marks, 1, 16) AND longer.bytes > cut.bytes "
    "AND substr(longer.marks, 1, length(cut.marks)) = cut.marks)";
static_assert(RecordingMarks::kDigitsPerMark == 16);

/// An import's windows are never rolled up, so they hold no other run's batches.
Result<std::int64_t> delete_import(Connection& database, const std::string& name) {
  ASSIGN_OR_RETURN(const auto run, database.integer("SELECT id FROM runs WHERE name = ?", {name}));
  ASSIGN_OR_RETURN(const auto kept, database.integer("SELECT total(kept) FROM batches WHERE run = ?", {run}));
  RETURN_IF_ERROR(database.run("DELETE FROM batches WHERE run = ?", {run}));
  RETURN_IF_ERROR(database.run("DELETE FROM windows WHERE run = ?", {run}));
  RETURN_IF_ERROR(database.run("DELETE FROM runs WHERE id = ?", {run}));
  // A binary that the import could not identify has a provisional identity, which begins with the run's name.
  RETURN_IF_ERROR(
      database.run("DELETE FROM modules WHERE substr(identity, 1, length(?1) + 1) IN (?1 || ':', ?1 || '/')",
                   {identity_from_path(name)}));
  return kept;
}

}  // namespace

Result<bool> holds_longer_copy(Connection& database, const RecordingMarks& recording) {
  ASSIGN_OR_RETURN(
      const auto found,
      database.find_integer(
          fmt::format("SELECT 1 FROM (SELECT ? AS bytes, ? AS may_be_cut, ? AS marks) cut WHERE {}", kHasLongerCopy),
          {sql_count(recording.bytes), recording.may_be_cut ? 1L : 0L, recording.marks}));
  return found.has_value();
}

Result<> note_recording(Connection& database, const std::string& run, const RecordingMarks& recording) {
  return database.run("INSERT OR IGNORE INTO recordings SELECT id, ?, ?, ? FROM runs WHERE name = ?",
                      {sql_count(recording.bytes), recording.may_be_cut ? 1L : 0L, recording.marks, run});
}

Result<std::set<std::string>> cut_off_runs(Connection& database) {
  std::set<std::string> names;
  RETURN_IF_ERROR(database.each_row(
      fmt::format("SELECT name FROM recordings cut JOIN runs ON cut.run = runs.id WHERE {}", kHasLongerCopy), {},
      [&](const SqlRow& row) { names.insert(row.text(0)); }));
  return names;
}

Result<std::uint64_t> delete_cut_off_runs(Connection& database) {
  ASSIGN_OR_RETURN(const auto names, cut_off_runs(database));
  std::uint64_t samples = 0;
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const std::int64_t kept, delete_import(database, name));
    samples += kept;
  }
  return samples;
}

}  // namespace cfgprof
