#include "storage/sqlite/upkeep/merge.h"

#include <unistd.h>

#include <algorithm>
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

Result<std::vector<std::int64_t>> integers(Connection& database, std::string_view sql, const SqlValues& values) {
  std::vector<std::int64_t> all;
  RETURN_IF_ERROR(database.each_row(sql, values, [&](const SqlRow& row) -> Result<> {
    all.push_back(row.integer(0));
    return {};
  }));
  return all;
}

Result<std::vector<BatchSpan>> batches_in(Connection& database, std::int64_t window) {
  std::vector<BatchSpan> spans;
  RETURN_IF_ERROR(database.each_row(
      "SELECT name, sequence, last_sequence FROM batches JOIN runs ON run = runs.id WHERE time_window = ?", {window},
      [&](const SqlRow& row) -> Result<> {
        constexpr std::int64_t kMaxInARow = std::int64_t{1} << 32;
        const BatchSpan& span = spans.emplace_back(row.text(0), row.integer(1), row.integer(2));
        if (span.first >= 0 && span.first <= span.last && span.last - span.first < kMaxInARow) return {};
        return database.damaged("batches are wrongly numbered");
      }));
  return spans;
}

/// One number for each row of `batches` that overlaps the span. `column` may use its bounds, as ?2 and ?3.
Result<std::vector<std::int64_t>> overlapping(Connection& database, const BatchSpan& span, std::string_view column) {
  // A run's rows are disjoint, so only one can begin before the span and reach into it.
  return integers(database,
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

/// The merge of one input. A window's sums cannot be taken apart, so it is copied whole or not at all. The output's
/// windows that share batches with it give way, which is exact only if the input has the rest of their batches too.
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
    // What gave way can have held batches of a window that was passed over before.
    for (bool again = true; again; again = std::exchange(gave_way_, false)) {
      RETURN_IF_ERROR(each_window([&](std::int64_t window) { return take(window); }));
    }
    RETURN_IF_ERROR(delete_cut_off_runs(output_));
    return {};
  }

 private:
  /// Of the input's window. An import counts as held if the output has, or is to get, a longer copy of its recording.
  Result<Overlap> held_by_output(std::int64_t window) {
    ASSIGN_OR_RETURN(Overlap overlap, overlap_of(input_, window, output_));
    if (cut_off_.empty()) return overlap;
    ASSIGN_OR_RETURN(const auto spans, batches_in(input_, window));
    if (cut_off_.contains(spans.front().run)) overlap.shared = overlap.batches;
    return overlap;
  }

  /// In the order of writing. One with no batches is a part of another, or half deleted.
  Result<> each_window(const std::function<Result<>(std::int64_t)>& visit) {
    return input_.each_row(
        "SELECT time_window FROM batches b WHERE id = (SELECT max(id) FROM batches WHERE time_window = b.time_window) "
        "ORDER BY id",
        {}, [&](const SqlRow& row) { return visit(row.integer(0)); });
  }

  Result<> take(std::int64_t window) {
    ASSIGN_OR_RETURN(const Overlap overlap, held_by_output(window));
    if (overlap.is_whole()) return {};
    ASSIGN_OR_RETURN(const auto spans, batches_in(input_, window));
    for (const BatchSpan& span : spans) {
      ASSIGN_OR_RETURN(const auto rivals, overlapping(output_, span, "DISTINCT time_window"));
      for (const std::int64_t rival : rivals) RETURN_IF_ERROR(give_way(rival, span));
    }
    return copier_.copy_window(window);
  }

  Result<> give_way(std::int64_t window, const BatchSpan& shared) {
    ASSIGN_OR_RETURN(const Overlap overlap, overlap_of(output_, window, input_));
    if (!overlap.is_whole()) return refusal(shared);
    gave_way_ = true;
    RETURN_IF_ERROR(output_.run("DELETE FROM batches WHERE time_window = ?", {window}));
    return output_.run("DELETE FROM windows WHERE id = ?1 OR part_of = ?1", {window});
  }

  Result<> refusal(const BatchSpan& shared) {
    std::string host;
    RETURN_IF_ERROR(input_.each_row("SELECT host FROM runs WHERE name = ?", {shared.run}, [&](const SqlRow& row) {
      host = row.text(0);
      return Result<>();
    }));
    return fail(
        "cannot merge {}: it shares batches of the host {} with {}, but each has rolled them up with batches that the "
        "other lacks, so some would count twice; merge the latest copy of each host's own file into a new database",
        input_.path(), printable(host), output_.path());
  }

  Connection& input_;
  Connection& output_;
  DatabaseCopier copier_;
  std::set<std::string> cut_off_;
  bool gave_way_ = false;
};

Result<Merged> merge_into(const std::string& path, std::span<const std::string> inputs) {
  ASSIGN_OR_RETURN(SqliteWriter output, SqliteWriter::open(path));
  Merged merged;
  RETURN_IF_ERROR(output.transaction([&]() -> Result<> {
    // An input may bring back the batches of a window that is half deleted.
    RETURN_IF_ERROR(output.connection().run(
        "DELETE FROM windows WHERE part_of IS NULL AND id NOT IN (SELECT time_window FROM batches)"));
    for (const std::string& name : inputs) {
      // As `merge --db all.db *.db` names it.
      if (std::error_code ignored; std::filesystem::equivalent(name, path, ignored)) continue;
      ASSIGN_OR_RETURN(Connection input, open_for_reading(name));
      RETURN_IF_ERROR(input.run("BEGIN"));  // one moment, although a collector writes meanwhile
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
