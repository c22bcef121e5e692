#include "storage/sqlite/upkeep/roll_up.h"

#include <fmt/format.h>

#include <ctime>

#include "storage/rows/packed_rows.h"
#include "storage/sqlite/stored_stacks.h"

namespace cfgprof {
namespace {

using namespace std::chrono_literals;

// These bound the time and the memory of a step.
constexpr std::int64_t kMaxWindows = 128;
constexpr std::int64_t kMaxRows = 2000;
constexpr std::int64_t kMaxBytes = std::int64_t{1} << 20;
constexpr std::int64_t kMaxFrames = 250'000;
constexpr std::int64_t kMaxBlobBytes = std::int64_t{2} << 20;  // nothing more is merged into a blob of this size

Nanoseconds nominal_length(Period period) {
  if (period == Period::Minute) return 1min;
  return period == Period::Hour ? 1h : 24h;
}

/// Blobs with the same key are summed into one.
struct BlobKey {
  std::int64_t series;
  std::int64_t module;
  std::string kind;
  std::int64_t other_module;
};

/// One step of summing some source windows into the target window of their period.
class RollUp {
 public:
  RollUp(Connection& database, std::vector<std::int64_t> sources)
      : database_(database),
        sources_(std::move(sources)),
        source_list_(fmt::format("[{}]", fmt::join(sources_, ","))) {}

  /// Moves the batches before the evidence, so that a copy of the file at any step can still be merged exactly.
  Result<> begin(Period period, TimeRange bounds) {
    RETURN_IF_ERROR(open_target(period, bounds));
    RETURN_IF_ERROR(
        database_.run("UPDATE batches SET time_window = ? WHERE time_window IN (SELECT value FROM json_each(?))",
                      {target_, source_list_}));
    RETURN_IF_ERROR(database_.run("UPDATE windows SET part_of = ? WHERE id IN (SELECT value FROM json_each(?))",
                                  {target_, source_list_}));
    RETURN_IF_ERROR(join_batches());
    return advance(target_);
  }

  Result<> advance(std::int64_t target) {
    target_ = target;
    for (const std::int64_t source : sources_) {
      ASSIGN_OR_RETURN(const std::vector<BlobKey> keys, keys_in(source));
      for (const BlobKey& key : keys) {
        RETURN_IF_ERROR(merge(key));
        if (rows_ >= kMaxRows || bytes_ >= kMaxBytes) return {};
      }
    }
    ASSIGN_OR_RETURN(
        const auto all_series,
        database_.integers(
            "SELECT DISTINCT series FROM stacks WHERE time_window IN (SELECT value FROM json_each(?)) LIMIT ?",
            {source_list_, kMaxRows}));
    for (const std::int64_t series : all_series) {
      RETURN_IF_ERROR(merge_stacks(series));
      if (rows_ >= kMaxRows || frames_ >= kMaxFrames) return {};
    }
    return database_.run("DELETE FROM windows WHERE id IN (SELECT value FROM json_each(?))", {source_list_});
  }

 private:
  /// The target covers its sources but stays within the period. Otherwise the flush that spans midnight would bring a
  /// whole day into the selections of the next.
  Result<> open_target(Period period, TimeRange bounds) {
    const auto level = static_cast<std::int64_t>(period);
    const std::int64_t start = sql_time(bounds.start);
    const std::int64_t end = sql_time(bounds.end);
    ASSIGN_OR_RETURN(auto found, database_.find_integer("SELECT id FROM windows WHERE level = ?1 AND end_time BETWEEN "
                                                        "?2 AND ?3 AND start_time >= ?2 AND start_time < ?3",
                                                        {level, start, end}));
    if (!found) {
      ASSIGN_OR_RETURN(found,
                       database_.integer("INSERT INTO windows (run, start_time, end_time, level) "
                                         "SELECT run, start_time, end_time, ? FROM windows WHERE id = ? RETURNING id",
                                         {level, sources_.front()}));
    }
    target_ = *found;
    return database_.run(
        "UPDATE windows SET (run, start_time, end_time) = ("
        "SELECT iif(count(run) = count(*) AND min(run) = max(run), min(run), NULL), max(min(start_time), ?3), "
        "min(max(end_time), ?4) FROM windows WHERE id IN (SELECT value FROM json_each(?2) UNION SELECT ?1)) "
        "WHERE id = ?1",
        {target_, source_list_, start, end});
  }

  Result<std::vector<BlobKey>> keys_in(std::int64_t window) {
    std::vector<BlobKey> keys;
    RETURN_IF_ERROR(database_.each_row(
        "SELECT series, module, kind, other_module FROM evidence WHERE time_window = ? LIMIT ?", {window, kMaxRows},
        [&](const SqlRow& row) { keys.push_back({row.integer(0), row.integer(1), row.text(2), row.integer(3)}); }));
    return keys;
  }

  struct Blobs {
    std::vector<std::int64_t> rows;
    std::vector<Bytes> packed;
    Tally total;

    void add(const SqlRow& row) {
      rows.push_back(row.integer(0));
      total += {.count = row.count(1), .weight = row.real(2)};
      packed.push_back(row.copy_of_blob(3));
    }
  };

  /// The sources' blobs with this key, up to the limit of a step, and the target's own.
  Result<Blobs> blobs_of(const BlobKey& key) {
    constexpr std::string_view kSelect =
        "SELECT rowid, count, weight, packed FROM evidence INDEXED BY evidence_by_window "
        "WHERE (series, module, kind, other_module) = (?, ?, ?, ?) AND ";
    static const std::string kOfSources = fmt::format("{}time_window IN (SELECT value FROM json_each(?))", kSelect);
    static const std::string kOfTarget = fmt::format("{}time_window = ? AND length(packed) < ? LIMIT 1", kSelect);
    Blobs blobs;
    std::int64_t taken = 0;
    RETURN_IF_ERROR(database_.each_row(kOfSources, {key.series, key.module, key.kind, key.other_module, source_list_},
                                       [&](const SqlRow& row) {
                                         if (taken >= kMaxBytes) return;
                                         taken += std::ssize(row.blob(3));
                                         blobs.add(row);
                                       }));
    if (blobs.rows.empty() || taken >= kMaxBlobBytes) return blobs;
    RETURN_IF_ERROR(database_.each_row(kOfTarget,
                                       {key.series, key.module, key.kind, key.other_module, target_, kMaxBlobBytes},
                                       [&](const SqlRow& row) { blobs.add(row); }));
    return blobs;
  }

  Result<> merge(const BlobKey& key) {
    ASSIGN_OR_RETURN(const Blobs blobs, blobs_of(key));
    rows_ += std::max<std::int64_t>(std::ssize(blobs.rows), 1);
    for (const Bytes& packed : blobs.packed) bytes_ += std::ssize(packed);

    if (const std::optional<RowKind> kind = row_kind_named(key.kind); kind && blobs.rows.size() > 1) {
      if (const Result<Bytes> merged = merge_packed_rows(*kind, blobs.packed)) {
        for (const auto row : blobs.rows) RETURN_IF_ERROR(database_.run("DELETE FROM evidence WHERE rowid = ?", {row}));
        return database_.run("INSERT INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                             {target_, key.series, key.module, key.kind, key.other_module, sql_count(blobs.total.count),
                              blobs.total.weight, ByteView(*merged)});
      }
    }
    // A single blob moves unchanged. So do damaged ones, which must not block the roll-up; readers report them.
    for (const auto row : blobs.rows) {
      RETURN_IF_ERROR(database_.run("UPDATE evidence SET time_window = ? WHERE rowid = ?", {target_, row}));
    }
    return {};
  }

  /// Sums the sources' trees of a series, up to the limit of a step, into the target's own.
  Result<> merge_stacks(std::int64_t series) {
    ASSIGN_OR_RETURN(const auto own, database_.integers("SELECT id FROM stacks WHERE time_window = ? AND series = ?",
                                                        {target_, series}));
    ASSIGN_OR_RETURN(
        const auto of_sources,
        database_.integers("SELECT id FROM stacks WHERE time_window IN (SELECT value FROM json_each(?)) AND series = ?",
                           {source_list_, series}));
    StackSum sum(kMaxRolledUpFrames);
    for (const std::int64_t id : own) RETURN_IF_ERROR(take_stacks(id, sum));
    const std::int64_t frames_before = frames_;
    for (const std::int64_t id : of_sources) {
      RETURN_IF_ERROR(take_stacks(id, sum));
      if (frames_ - frames_before >= kMaxFrames) break;
    }
    return insert_stacks(database_, target_, series, sum.take_rolled_up());
  }

  /// Moves a tree from the table into `sum`. A damaged one goes to the target unchanged, as damaged rows do.
  Result<> take_stacks(std::int64_t id, StackSum& sum) {
    ++rows_;
    ASSIGN_OR_RETURN(const auto modules, modules_of_stacks(database_, id));
    Result<StackTree> tree;
    RETURN_IF_ERROR(database_.each_row("SELECT packed FROM stacks WHERE id = ?", {id},
                                       [&](const SqlRow& row) { tree = unpack_stacks(row.blob(0), modules); }));
    if (!tree) return database_.run("UPDATE stacks SET time_window = ? WHERE id = ?", {target_, id});
    frames_ += std::ssize(tree->frames);
    sum.add(*tree);
    return database_.run("DELETE FROM stacks WHERE id = ?", {id});
  }

  /// Joins consecutive batches of a run into one row. The later row stays, so that ids keep the order of writing.
  Result<> join_batches() {
    std::vector<std::pair<std::int64_t, std::int64_t>> neighbours;
    RETURN_IF_ERROR(database_.each_row(
        "SELECT a.id, b.id FROM batches a JOIN batches b ON b.run = a.run AND b.sequence = a.last_sequence + 1 "
        "WHERE a.time_window = ?1 AND b.time_window = ?1 ORDER BY a.run, a.sequence",
        {target_}, [&](const SqlRow& row) { neighbours.emplace_back(row.integer(0), row.integer(1)); }));
    for (const auto& [earlier, later] : neighbours) {
      ASSIGN_OR_RETURN(const auto first, database_.integer("SELECT sequence FROM batches WHERE id = ?", {earlier}));
      RETURN_IF_ERROR(
          database_.run("INSERT INTO batch_counts SELECT ?2, category, name, count FROM batch_counts WHERE batch = ?1 "
                        "ON CONFLICT DO UPDATE SET count = count + excluded.count",
                        {earlier, later}));
      RETURN_IF_ERROR(database_.run(
          "UPDATE batches SET (kept, profiled_cpu, added_cpu) = (SELECT sum(kept), sum(profiled_cpu), sum(added_cpu) "
          "FROM batches WHERE id IN (?1, ?2)) WHERE id = ?2",
          {earlier, later}));
      RETURN_IF_ERROR(database_.run("DELETE FROM batches WHERE id = ?", {earlier}));
      RETURN_IF_ERROR(database_.run("UPDATE batches SET sequence = ? WHERE id = ?", {first, later}));
    }
    return {};
  }

  Connection& database_;
  std::vector<std::int64_t> sources_;
  std::string source_list_;  // as JSON
  std::int64_t target_ = 0;
  std::int64_t rows_ = 0;
  std::int64_t bytes_ = 0;
  std::int64_t frames_ = 0;
};

}  // namespace

TimeRange period_around(Period period, Timestamp time) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  const std::time_t seconds = whole.time_since_epoch().count();
  std::tm local{};
  ::localtime_r(&seconds, &local);
  if (period != Period::Day) {
    const Timestamp start = whole - (1s * local.tm_sec) - (period == Period::Hour ? 1min * local.tm_min : 0min);
    return {start, start + nominal_length(period)};
  }
  const auto midnight = [&](int days_on) {
    std::tm day{.tm_mday = local.tm_mday + days_on, .tm_mon = local.tm_mon, .tm_year = local.tm_year, .tm_isdst = -1};
    return Timestamp(1s * std::mktime(&day));
  };
  // Where summer time makes midnight come twice, mktime may choose either.
  return {std::min(midnight(0), time), std::max(midnight(1), time + 1ns)};
}

Result<bool> continue_roll_up(Connection& database) {
  ASSIGN_OR_RETURN(const auto target, database.find_integer("SELECT min(part_of) FROM windows WHERE part_of NOT NULL"));
  if (!target) return false;
  ASSIGN_OR_RETURN(auto sources, database.integers("SELECT id FROM windows WHERE part_of = ?", {*target}));
  RETURN_IF_ERROR(RollUp(database, std::move(sources)).advance(*target));
  return true;
}

Result<bool> begin_roll_up(Connection& database, Period period, Timestamp before) {
  // A window belongs to the period that holds its middle. One that is longer than the period waits for a longer one.
  static const std::string kDue = fmt::format(
      "SELECT id, start_time + (end_time - start_time) / 2 AS middle FROM windows WHERE level < ?1 AND end_time < ?3 + "
      "?2 AND end_time - start_time <= ?2 AND middle < ?3 AND {} AND NOT {} ORDER BY end_time LIMIT ?4",
      kIsDaemonWindow, kIsUnshipped);
  std::optional<TimeRange> bounds;
  std::vector<std::int64_t> sources;
  RETURN_IF_ERROR(database.each_row(
      kDue, {static_cast<std::int64_t>(period), nominal_length(period).count(), sql_time(before), kMaxWindows},
      [&](const SqlRow& row) {
        const Timestamp middle = row.time(1);
        if (!bounds) bounds = period_around(period, middle);
        if (bounds->start <= middle && middle < bounds->end) sources.push_back(row.integer(0));
      }));
  if (!bounds) return false;
  RETURN_IF_ERROR(RollUp(database, std::move(sources)).begin(period, *bounds));
  return true;
}

}  // namespace cfgprof
