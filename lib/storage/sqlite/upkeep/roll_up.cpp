#include "storage/sqlite/upkeep/roll_up.h"

#include <fmt/format.h>

#include <ctime>

#include "storage/rows/packed_rows.h"

namespace cfgprof {
namespace {

using namespace std::chrono_literals;

// These bound the time and the memory of a step.
constexpr std::int64_t kMaxWindows = 128;
constexpr std::int64_t kMaxRows = 2000;
constexpr std::int64_t kMaxBytes = std::int64_t{1} << 20;
constexpr std::int64_t kFullRowBytes = std::int64_t{2} << 20;  // a packed row of this size takes in no more

std::int64_t sql_time(Timestamp time) { return time.time_since_epoch().count(); }

Nanoseconds usual_length(Period period) {
  if (period == Period::Minute) return 1min;
  return period == Period::Hour ? 1h : 24h;
}

struct Key {
  std::int64_t series;
  std::int64_t module;
  std::string kind;
  std::int64_t other_module;
};

/// The move of some windows into the one for their period.
class Move {
 public:
  Move(Connection& database, std::vector<std::int64_t> sources)
      : database_(database),
        sources_(std::move(sources)),
        source_list_(fmt::format("[{}]", fmt::join(sources_, ","))) {}

  /// The batches go first, so that a copy of the file at any step tells which batches its evidence is of.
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
      ASSIGN_OR_RETURN(const std::vector<Key> keys, keys_in(source));
      for (const Key& key : keys) {
        RETURN_IF_ERROR(merge(key));
        if (rows_ >= kMaxRows || bytes_ >= kMaxBytes) return {};
      }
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

  Result<std::vector<Key>> keys_in(std::int64_t window) {
    std::vector<Key> keys;
    RETURN_IF_ERROR(
        database_.each_row("SELECT series, module, kind, other_module FROM evidence WHERE time_window = ? LIMIT ?",
                           {window, kMaxRows}, [&](const SqlRow& row) -> Result<> {
                             keys.push_back({row.integer(0), row.integer(1), row.text(2), row.integer(3)});
                             return {};
                           }));
    return keys;
  }

  struct Parts {
    std::vector<std::int64_t> rows;
    std::vector<Bytes> packed;
    Tally total;

    Result<> add(const SqlRow& row) {
      rows.push_back(row.integer(0));
      total += {.count = static_cast<std::uint64_t>(row.integer(1)), .weight = row.real(2)};
      const ByteView bytes = row.blob(3);
      packed.emplace_back(bytes.begin(), bytes.end());
      return {};
    }
  };

  /// Those of the sources, as far as the step goes, and the target's own.
  Result<Parts> parts_of(const Key& key) {
    constexpr std::string_view kSelect =
        "SELECT rowid, count, weight, packed FROM evidence INDEXED BY evidence_by_window "
        "WHERE (series, module, kind, other_module) = (?, ?, ?, ?) AND ";
    static const std::string kOfSources = fmt::format("{}time_window IN (SELECT value FROM json_each(?))", kSelect);
    static const std::string kOfTarget = fmt::format("{}time_window = ? AND length(packed) < ? LIMIT 1", kSelect);
    Parts parts;
    std::int64_t taken = 0;
    RETURN_IF_ERROR(database_.each_row(kOfSources, {key.series, key.module, key.kind, key.other_module, source_list_},
                                       [&](const SqlRow& row) -> Result<> {
                                         if (taken >= kMaxBytes) return {};
                                         taken += std::ssize(row.blob(3));
                                         return parts.add(row);
                                       }));
    if (parts.rows.empty() || taken >= kFullRowBytes) return parts;
    RETURN_IF_ERROR(database_.each_row(kOfTarget,
                                       {key.series, key.module, key.kind, key.other_module, target_, kFullRowBytes},
                                       [&](const SqlRow& row) { return parts.add(row); }));
    return parts;
  }

  Result<> merge(const Key& key) {
    ASSIGN_OR_RETURN(const Parts parts, parts_of(key));
    rows_ += std::max<std::int64_t>(std::ssize(parts.rows), 1);
    for (const Bytes& packed : parts.packed) bytes_ += std::ssize(packed);

    if (parts.rows.size() > 1) {
      if (const Result<Bytes> merged = merge_packed_rows(key.kind, parts.packed)) {
        for (const auto row : parts.rows) RETURN_IF_ERROR(database_.run("DELETE FROM evidence WHERE rowid = ?", {row}));
        return database_.run("INSERT INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                             {target_, key.series, key.module, key.kind, key.other_module, sql_count(parts.total.count),
                              parts.total.weight, ByteView(*merged)});
      }
    }
    // Damaged rows move as they are too: they must not hold up the rest, and readers report them.
    for (const auto row : parts.rows) {
      RETURN_IF_ERROR(database_.run("UPDATE evidence SET time_window = ? WHERE rowid = ?", {target_, row}));
    }
    return {};
  }

  /// Makes one row of each unbroken series of batches. The later row stays, so that ids keep the order of writing.
  Result<> join_batches() {
    struct Neighbours {
      std::int64_t earlier;
      std::int64_t later;
    };
    std::vector<Neighbours> all;
    RETURN_IF_ERROR(database_.each_row(
        "SELECT a.id, b.id FROM batches a JOIN batches b ON b.run = a.run AND b.sequence = a.last_sequence + 1 "
        "WHERE a.time_window = ?1 AND b.time_window = ?1 ORDER BY a.run, a.sequence",
        {target_}, [&](const SqlRow& row) -> Result<> {
          all.push_back({row.integer(0), row.integer(1)});
          return {};
        }));
    for (const auto& [earlier, later] : all) {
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
};

}  // namespace

TimeRange period_around(Period period, Timestamp time) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  const std::time_t seconds = whole.time_since_epoch().count();
  std::tm local{};
  ::localtime_r(&seconds, &local);
  if (period != Period::Day) {
    const Timestamp start = whole - (1s * local.tm_sec) - (period == Period::Hour ? 1min * local.tm_min : 0min);
    return {start, start + usual_length(period)};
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
  std::vector<std::int64_t> sources;
  RETURN_IF_ERROR(database.each_row("SELECT id FROM windows WHERE part_of = ?", {*target}, [&](const SqlRow& row) {
    sources.push_back(row.integer(0));
    return Result<>();
  }));
  RETURN_IF_ERROR(Move(database, std::move(sources)).advance(*target));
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
      kDue, {static_cast<std::int64_t>(period), usual_length(period).count(), sql_time(before), kMaxWindows},
      [&](const SqlRow& row) -> Result<> {
        const Timestamp middle{Nanoseconds(row.integer(1))};
        if (!bounds) bounds = period_around(period, middle);
        if (bounds->start <= middle && middle < bounds->end) {
          sources.push_back(row.integer(0));
        }
        return {};
      }));
  if (!bounds) return false;
  RETURN_IF_ERROR(Move(database, std::move(sources)).begin(period, *bounds));
  return true;
}

}  // namespace cfgprof
