#include "storage/sqlite/upkeep/roll_up.h"

#include <fmt/format.h>

#include <ctime>
#include <numeric>

#include "storage/sqlite/function_sums.h"
#include "storage/sqlite/stored_rows.h"
#include "storage/sqlite/stored_stacks.h"

namespace cfgprof {
namespace {

using namespace std::chrono_literals;

// These bound the time and the memory of a step.
constexpr std::int64_t kMaxWindows = 128;
constexpr std::int64_t kMaxRows = 2000;
constexpr std::int64_t kMaxBytes = std::int64_t{1} << 20;
constexpr std::int64_t kMaxFrames = 250'000;
constexpr std::int64_t kMaxTargetBytes = std::int64_t{2} << 20;  // of the target's own blobs, for one key
/// A target with less than this for a key is merged whole, so that it does not collect tiny blobs.
constexpr std::int64_t kSmallTargetBytes = 32 << 10;

Nanoseconds nominal_length(Period period) {
  if (period == Period::Minute) return 1min;
  return period == Period::Hour ? 1h : 24h;
}

/// A row of the table `evidence`, without its rows.
struct BlobPlace {
  std::int64_t row = 0;
  std::int64_t first_offset = 0;
  std::int64_t last_offset = 0;
  std::int64_t bytes = 0;
};

std::int64_t bytes_of(std::span<const BlobPlace> blobs) {
  return std::transform_reduce(blobs.begin(), blobs.end(), std::int64_t{0}, std::plus(),
                               std::mem_fn(&BlobPlace::bytes));
}

/// Keeps the first blobs, until they have that many bytes.
void cut_after(std::vector<BlobPlace>& blobs, std::int64_t bytes) {
  std::size_t kept = 0;
  for (; kept < blobs.size() && bytes > 0; ++kept) bytes -= blobs[kept].bytes;
  blobs.resize(kept);
}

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
    RETURN_IF_ERROR(sum_window(database_, target_));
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

  Result<std::vector<BlobPlace>> blobs_in(const std::string& windows, const BlobKey& key) {
    std::vector<BlobPlace> blobs;
    RETURN_IF_ERROR(database_.each_row(
        "SELECT rowid, first_offset, last_offset, length(packed) FROM evidence INDEXED BY evidence_by_window "
        "WHERE (series, module, kind, other_module) = (?, ?, ?, ?) "
        "AND time_window IN (SELECT value FROM json_each(?)) ORDER BY first_offset",
        {key.series, key.module, key.kind, key.other_module, windows},
        [&](const SqlRow& row) { blobs.push_back({row.integer(0), row.integer(1), row.integer(2), row.integer(3)}); }));
    return blobs;
  }

  /// The sources' first blobs with this key, up to the limit of a step, and the target's own that overlap them.
  Result<std::vector<BlobPlace>> blobs_to_merge(const BlobKey& key) {
    ASSIGN_OR_RETURN(std::vector<BlobPlace> blobs, blobs_in(source_list_, key));
    if (blobs.empty()) return blobs;
    cut_after(blobs, kMaxBytes);
    ASSIGN_OR_RETURN(std::vector<BlobPlace> own, blobs_in(fmt::format("[{}]", target_), key));
    if (bytes_of(own) > kSmallTargetBytes) {
      const std::int64_t last = std::ranges::max(blobs, {}, &BlobPlace::last_offset).last_offset;
      std::erase_if(own, [&](const BlobPlace& each) {
        return each.last_offset < blobs.front().first_offset || each.first_offset > last;
      });
      cut_after(own, kMaxTargetBytes);
    }
    blobs.insert(blobs.end(), own.begin(), own.end());
    return blobs;
  }

  Result<> merge(const BlobKey& key) {
    ASSIGN_OR_RETURN(const std::vector<BlobPlace> blobs, blobs_to_merge(key));
    rows_ += std::max<std::int64_t>(std::ssize(blobs), 1);
    bytes_ += bytes_of(blobs);
    const std::optional<RowKind> kind = row_kind_named(key.kind);
    ASSIGN_OR_RETURN(const bool is_summed, kind&& blobs.size() > 1 ? replace_by_sum(key, *kind, blobs) : false);
    if (is_summed) return {};
    // A single blob moves unchanged. So do damaged ones, which must not block the roll-up; readers report them.
    for (const BlobPlace& blob : blobs) {
      RETURN_IF_ERROR(database_.run("UPDATE evidence SET time_window = ? WHERE rowid = ?", {target_, blob.row}));
    }
    return {};
  }

  /// False if one is damaged.
  Result<bool> replace_by_sum(const BlobKey& key, RowKind kind, std::span<const BlobPlace> blobs) {
    std::vector<Bytes> packed;
    double weight = 0;
    for (const BlobPlace& blob : blobs) {
      RETURN_IF_ERROR(
          database_.each_row("SELECT weight, packed FROM evidence WHERE rowid = ?", {blob.row}, [&](const SqlRow& row) {
            weight += row.real(0);
            packed.push_back(row.copy_of_blob(1));
          }));
    }
    Result<std::vector<PackedRows>> merged = merge_packed_rows(kind, packed);
    if (!merged) return false;
    for (const BlobPlace& blob : blobs)
      RETURN_IF_ERROR(database_.run("DELETE FROM evidence WHERE rowid = ?", {blob.row}));
    const bool has_samples = kind == RowKind::Samples;
    if (has_samples && summer_.module() != key.module) {
      ASSIGN_OR_RETURN(summer_, FunctionSummer::of_module(database_, key.module));
    }
    // Packed weights are rounded, and the total must not drift with them.
    double rounded = 0;
    for (const PackedRows& rows : *merged) rounded += rows.total.weight;
    for (PackedRows& rows : *merged) {
      if (rounded > 0) rows.total.weight = weight * (rows.total.weight / rounded);
      RETURN_IF_ERROR(insert_rows(database_, target_, key, rows,
                                  has_samples ? summer_.summed_if_smaller(rows.bytes) : std::nullopt));
    }
    return true;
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
  FunctionSummer summer_;  // of the last module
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
