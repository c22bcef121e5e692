#include "storage/sqlite/upkeep/merge.h"

#include <unistd.h>

#include <filesystem>
#include <set>

#include "base/text.h"
#include "storage/sqlite/schema.h"
#include "storage/sqlite/upkeep/cut_recordings.h"
#include "storage/sqlite/upkeep/database_copier.h"

namespace cfgprof {
namespace {

/// A run's batches from `first` to `last`.
struct BatchSpan {
  std::string run;
  std::int64_t first = 0;
  std::int64_t last = 0;
};

/// How much of a window another database holds.
struct Overlap {
  std::int64_t batches = 0;
  std::int64_t shared = 0;

  [[nodiscard]] bool is_whole() const { return shared == batches; }
};

Result<std::vector<BatchSpan>> batches_in(Connection& database, std::int64_t window) {
  std::vector<BatchSpan> spans;
  RETURN_IF_ERROR(database.each_row(
      "SELECT name, sequence, last_sequence FROM batches JOIN runs ON run = runs.id WHERE time_window = ?", {window},
      [&](const SqlRow& row) -> Result<> {
        constexpr std::int64_t kMaxBatchesPerRow = std::int64_t{1} << 32;
        const BatchSpan& span = spans.emplace_back(row.text(0), row.integer(1), row.integer(2));
        if (span.first >= 0 && span.first <= span.last && span.last - span.first < kMaxBatchesPerRow) return {};
        return database.damaged("batches are wrongly numbered");
      }));
  return spans;
}

/// One number for each row of `batches` that overlaps the span. `column` may use its bounds, as ?2 and ?3.
Result<std::vector<std::int64_t>> overlapping(Connection& database, const BatchSpan& span, std::string_view column) {
  // A run's rows are disjoint, so only one can begin before the span and reach into it.
  return database.integers(
      fmt::format("SELECT {} FROM runs JOIN batches ON run = runs.id WHERE name = ?1 AND sequence BETWEEN "
                  "coalesce((SELECT max(sequence) FROM batches WHERE run = runs.id AND sequence <= ?2), 0) "
                  "AND ?3 AND last_sequence >= ?2",
                  column),
      {span.run, span.first, span.last});
}

Result<Overlap> overlap_of(Connection& database, std::int64_t window, Connection& other) {
  Overlap overlap;
  ASSIGN_OR_RETURN(const auto spans, batches_in(database, window));
  for (const BatchSpan& span : spans) {
    overlap.batches += span.last - span.first + 1;
    ASSIGN_OR_RETURN(const auto counts, overlapping(other, span, "min(last_sequence, ?3) - max(sequence, ?2) + 1"));
    for (const std::int64_t count : counts) overlap.shared += count;
  }
  return overlap;
}

/// Merges one input into the output. A window's sums cannot be split by batch, so a window is copied whole or not at
/// all. It replaces the output's windows that share batches with it, which is exact only if the input also has the rest
/// of their batches.
class Merge {
 public:
  Merge(Connection& input, SqliteWriter& output)
      : input_(input), output_(output.connection()), copier_(input, output) {}

  Result<> run(Merged& merged) {
    RETURN_IF_ERROR(copier_.copy_builds_and_runs());
    ASSIGN_OR_RETURN(cut_off_, cut_off_runs(output_));
    RETURN_IF_ERROR(each_window([&](std::int64_t window) -> Result<> {
      ASSIGN_OR_RETURN(const Overlap overlap, held_by_output(window));
      merged.added += overlap.batches - overlap.shared;
      merged.held_already += overlap.shared;
      return {};
    }));
    // A replaced window may have held the batches of an input window that was skipped earlier, so repeat.
    for (bool again = true; again; again = std::exchange(removed_any_, false)) {
      RETURN_IF_ERROR(each_window([&](std::int64_t window) { return merge_window(window); }));
    }
    RETURN_IF_ERROR(delete_cut_off_runs(output_));
    return {};
  }

 private:
  /// How much of an input window the output holds. An import counts as held if either has a longer copy of it.
  Result<Overlap> held_by_output(std::int64_t window) {
    ASSIGN_OR_RETURN(Overlap overlap, overlap_of(input_, window, output_));
    if (cut_off_.empty()) return overlap;
    ASSIGN_OR_RETURN(const auto spans, batches_in(input_, window));
    if (cut_off_.contains(spans.front().run)) overlap.shared = overlap.batches;
    return overlap;
  }

  /// Visits the input's windows in the order of writing. Those without batches are being rolled up or deleted.
  Result<> each_window(const std::function<Result<>(std::int64_t)>& visit) {
    return input_.each_row(
        "SELECT time_window FROM batches b WHERE id = (SELECT max(id) FROM batches WHERE time_window = b.time_window) "
        "ORDER BY id",
        {}, [&](const SqlRow& row) { return visit(row.integer(0)); });
  }

  Result<> merge_window(std::int64_t window) {
    ASSIGN_OR_RETURN(const Overlap overlap, held_by_output(window));
    if (overlap.is_whole()) return {};
    ASSIGN_OR_RETURN(const auto spans, batches_in(input_, window));
    for (const BatchSpan& span : spans) {
      ASSIGN_OR_RETURN(const auto conflicts, overlapping(output_, span, "DISTINCT time_window"));
      for (const std::int64_t conflict : conflicts) RETURN_IF_ERROR(remove_from_output(conflict, span));
    }
    return copier_.copy_window(window);
  }

  Result<> remove_from_output(std::int64_t window, const BatchSpan& shared) {
    ASSIGN_OR_RETURN(const Overlap overlap, overlap_of(output_, window, input_));
    if (!overlap.is_whole()) return double_count_error(shared);
    removed_any_ = true;
    RETURN_IF_ERROR(output_.run("DELETE FROM batches WHERE time_window = ?", {window}));
    return output_.run("DELETE FROM windows WHERE id = ?1 OR part_of = ?1", {window});
  }

  Result<> double_count_error(const BatchSpan& shared) {
    std::string host;
    RETURN_IF_ERROR(input_.each_row("SELECT host FROM runs WHERE name = ?", {shared.run},
                                    [&](const SqlRow& row) { host = row.text(0); }));
    return fail(
        "cannot merge {}: it shares batches of the host {} with {}, but each has rolled them up with batches that the "
        "other lacks, so some would count twice; merge the latest copy of each host's own file into a new database",
        input_.path(), printable(host), output_.path());
  }

  Connection& input_;
  Connection& output_;
  DatabaseCopier copier_;
  std::set<std::string> cut_off_;
  bool removed_any_ = false;
};

Result<Merged> merge_into(const std::string& path, std::span<const std::string> inputs) {
  ASSIGN_OR_RETURN(SqliteWriter output, SqliteWriter::open(path));
  Merged merged;
  RETURN_IF_ERROR(output.transaction([&]() -> Result<> {
    // Finish deleting half-deleted windows, or an input that brings their batches back would count twice.
    RETURN_IF_ERROR(output.connection().run(
        "DELETE FROM windows WHERE part_of IS NULL AND id NOT IN (SELECT time_window FROM batches)"));
    for (const std::string& name : inputs) {
      // `merge --db all.db *.db` lists the output among the inputs.
      if (std::error_code ignored; std::filesystem::equivalent(name, path, ignored)) continue;
      ASSIGN_OR_RETURN(Connection input, open_for_reading(name));
      RETURN_IF_ERROR(input.run("BEGIN"));  // a consistent snapshot, even if a collector writes meanwhile
      RETURN_IF_ERROR(Merge(input, output).run(merged));
    }
    return {};
  }));
  return merged;
}

}  // namespace

Result<Merged> merge_databases(const std::string& output, std::span<const std::string> inputs) {
  for (const std::string& input : inputs) {
    RETURN_IF_ERROR(refuse_url(input));
    if (::access(input.c_str(), F_OK) != 0 && errno == ENOENT) {
      return fail("there is no database {} to merge; give the inputs as arguments, and the output with --db", input);
    }
  }
  const bool existed = ::access(output.c_str(), F_OK) == 0;
  Result<Merged> merged = merge_into(output, inputs);
  if (!merged && !existed) remove_if_unused(output);
  return merged;
}

}  // namespace cfgprof
