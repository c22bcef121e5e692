#include "storage/sqlite/upkeep/retention.h"

#include <utility>

#include "base/log.h"
#include "storage/ship/spool_limits.h"
#include "storage/sqlite/stored_functions.h"

namespace cfgprof {
namespace {

// How long flushes, and windows of a minute and of an hour, are kept before they are rolled up.
constexpr std::chrono::minutes kKeepFlushes{2};
constexpr std::chrono::hours kKeepMinutes{1};
constexpr std::chrono::days kKeepHours{1};
// Windows of a minute and of an hour are kept this long even when space is short.
constexpr std::chrono::minutes kMinKeepMinutes{15};
constexpr std::chrono::hours kMinKeepHours{3};
constexpr std::int64_t kMaxRowsPerStep = 1000;
constexpr std::int64_t kMaxTreesPerStep = 200;
constexpr std::int64_t kMaxChunksPerStep = 64;
constexpr std::int64_t kMaxPagesPerStep = 1024;

/// Leaves a tenth of the limit for the write-ahead log, and for what arrives before the next step.
std::uint64_t target_size(std::uint64_t max_bytes) { return max_bytes - (max_bytes / 10); }

}  // namespace

Result<Retention::Progress> Retention::step(const RetentionPolicy& policy, std::optional<Timestamp> now) {
  Progress progress = Progress::Done;
  RETURN_IF_ERROR(database_.transaction([&]() -> Result<> {
    ASSIGN_OR_RETURN(progress, take_step(policy, now));
    return {};
  }));
  return progress;
}

Result<Retention::Progress> Retention::take_step(const RetentionPolicy& policy, std::optional<Timestamp> now) {
  ASSIGN_OR_RETURN(const bool continued, continue_roll_up(database_));
  if (continued) return Progress::More;
  ASSIGN_OR_RETURN(const auto half_deleted,
                   database_.find_integer("SELECT id FROM windows w WHERE NOT EXISTS "
                                          "(SELECT 1 FROM batches WHERE time_window = w.id) LIMIT 1"));
  if (half_deleted) return prune(*half_deleted).map([] { return Progress::More; });

  RETURN_IF_ERROR(limit_paused_spool(policy, now));
  if (now) {
    ASSIGN_OR_RETURN(
        const auto expired,
        database_.find_integer(fmt::format("SELECT id FROM windows WHERE end_time < ? AND {} AND NOT {} LIMIT 1",
                                           kIsDaemonWindow, kIsUnshipped),
                               {sql_time(*now - policy.max_age)}));
    if (expired) return prune(*expired).map([] { return Progress::More; });

    // The longest period first, so that a backlog is merged once and not three times.
    for (const auto& [period, kept] : {std::pair<Period, Nanoseconds>{Period::Day, kKeepHours},
                                       {Period::Hour, kKeepMinutes},
                                       {Period::Minute, kKeepFlushes}}) {
      const Timestamp before = std::max(period_around(period, *now - kept).start, roll_up_early_[period]);
      ASSIGN_OR_RETURN(const bool rolled, begin_roll_up(database_, period, before));
      has_warned_of_loss_ = has_warned_of_loss_ && !rolled;
      if (rolled) return Progress::More;
    }
    roll_up_early_.clear();
  }
  if (may_have_unused_) {
    ASSIGN_OR_RETURN(may_have_unused_, remove_unused());
    return Progress::More;
  }
  return enforce_size_limit(policy.max_bytes, now);
}

/// While no URL is configured no shipper runs, so retention enforces the spool's limits in its place.
Result<> Retention::limit_paused_spool(const RetentionPolicy& policy, std::optional<Timestamp> now) {
  ASSIGN_OR_RETURN(const auto paused, database_.find_integer("SELECT 1 FROM shipping WHERE paused"));
  if (!paused) return {};
  ASSIGN_OR_RETURN(const std::uint64_t too_many, drop_shipments_over_size(database_, spool_share_of(policy.max_bytes)));
  ASSIGN_OR_RETURN(const std::uint64_t too_old, now ? drop_unshipped_before(database_, *now - policy.max_age) : 0);
  if (too_many + too_old > 0 && !std::exchange(has_warned_of_paused_spool_, true)) {
    log_warning(
        "no ClickHouse URL is configured, and the oldest samples that wait in {} have passed its {} limit, "
        "so they will not be shipped",
        database_.path(), too_many > 0 ? "size" : "age");
  }
  ASSIGN_OR_RETURN(
      const auto released,
      database_.find_integer("DELETE FROM outbox_code WHERE NOT EXISTS (SELECT 1 FROM outbox) AND NOT EXISTS "
                             "(SELECT 1 FROM evidence WHERE module = outbox_code.module) AND NOT EXISTS "
                             "(SELECT 1 FROM stack_modules WHERE module = outbox_code.module) RETURNING 1"));
  may_have_unused_ = may_have_unused_ || released.has_value();
  return {};
}

Result<> Retention::prune(std::int64_t window) {
  may_have_unused_ = true;
  // Delete the batches first, so that a copy of the file never lists a batch whose evidence is partly gone.
  RETURN_IF_ERROR(database_.run("DELETE FROM batches WHERE time_window = ?", {window}));
  RETURN_IF_ERROR(
      database_.run("DELETE FROM evidence WHERE rowid IN "
                    "(SELECT rowid FROM evidence WHERE time_window = ? LIMIT ?)",
                    {window, kMaxRowsPerStep}));
  RETURN_IF_ERROR(database_.run("DELETE FROM stacks WHERE id IN (SELECT id FROM stacks WHERE time_window = ? LIMIT ?)",
                                {window, kMaxTreesPerStep}));
  ASSIGN_OR_RETURN(const auto left, database_.find_integer("SELECT 1 FROM evidence WHERE time_window = ?1 UNION ALL "
                                                           "SELECT 1 FROM stacks WHERE time_window = ?1 LIMIT 1",
                                                           {window}));
  if (left) return {};
  return database_.run("DELETE FROM windows WHERE id = ?", {window});
}

Result<std::optional<std::int64_t>> Retention::unused_module(bool is_unshipped) {
  std::optional<std::int64_t> module;
  RETURN_IF_ERROR(
      database_.each_row("SELECT id, identity FROM modules WHERE NOT EXISTS (SELECT 1 FROM evidence WHERE module = id) "
                         "AND NOT EXISTS (SELECT 1 FROM evidence WHERE other_module = id AND other_module <> module) "
                         "AND NOT EXISTS (SELECT 1 FROM stack_modules WHERE module = id) "
                         "AND (id IN (SELECT module FROM outbox_code)) = ?",
                         {is_unshipped ? 1L : 0L}, [&](const SqlRow& row) {
                           if (!module && !in_use_(row.text(1))) module = row.integer(0);
                         }));
  return module;
}

/// Deletes some of the functions, modules, series and runs that no evidence refers to. True if there may be more.
Result<bool> Retention::remove_unused() {
  ASSIGN_OR_RETURN(const bool had_functions, delete_expired_functions(database_));
  if (had_functions) return true;
  ASSIGN_OR_RETURN(const auto module, unused_module(false));
  if (module) {
    RETURN_IF_ERROR(database_.run("UPDATE modules SET file_size = NULL WHERE id = ?", {*module}));
    RETURN_IF_ERROR(database_.run("DELETE FROM code WHERE rowid IN (SELECT rowid FROM code WHERE module = ? LIMIT ?)",
                                  {*module, kMaxChunksPerStep}));
    RETURN_IF_ERROR(database_.run(
        "DELETE FROM modules WHERE id = ? AND NOT EXISTS (SELECT 1 FROM code WHERE module = id)", {*module}));
    return true;
  }
  RETURN_IF_ERROR(database_.run(
      "DELETE FROM series WHERE id NOT IN (SELECT series FROM evidence UNION SELECT series FROM stacks)"));
  RETURN_IF_ERROR(
      database_.run("DELETE FROM runs WHERE id NOT IN (SELECT run FROM batches) "
                    "AND id NOT IN (SELECT run FROM windows WHERE run IS NOT NULL)"));
  return false;
}

/// Schedules an early roll-up; false if none is possible. On a busy host an hour holds nearly as many rows as a day, so
/// a coarser time resolution frees most of the space without losing a sample.
Result<bool> Retention::bring_roll_up_forward(Timestamp now) {
  for (const auto& [period, kept] :
       {std::pair<Period, Nanoseconds>{Period::Hour, kMinKeepMinutes}, {Period::Day, kMinKeepHours}}) {
    ASSIGN_OR_RETURN(const auto end,
                     database_.find_integer("SELECT min(end_time) FROM windows WHERE level = ? - 1 AND end_time < ?",
                                            {static_cast<std::int64_t>(period), sql_time(now - kept)}));
    if (!end) continue;
    roll_up_early_[period] = Timestamp(Nanoseconds(*end + 1));
    return true;
  }
  return false;
}

/// Oldest in the order of writing, which a wrong clock cannot change. Never the window of the latest batch.
Result<std::optional<std::int64_t>> Retention::oldest_window(bool is_unshipped) {
  return database_.find_integer(
      fmt::format("SELECT id FROM windows WHERE {} AND {} = ? "
                  "AND id <> (SELECT time_window FROM batches ORDER BY id DESC LIMIT 1) "
                  "ORDER BY (SELECT min(id) FROM batches WHERE time_window = windows.id) LIMIT 1",
                  kIsDaemonWindow, kIsUnshipped),
      {is_unshipped ? 1L : 0L});
}

/// The last resort for space. Code goes before samples, since `--binary` can replace it. False if nothing is left.
Result<bool> Retention::drop_unshipped() {
  ASSIGN_OR_RETURN(const auto module, unused_module(true));
  if (module) {
    log_warning("{} is at its size limit, so the code of an old build is deleted before it was shipped",
                database_.path());
    may_have_unused_ = true;
    return database_.run("DELETE FROM outbox_code WHERE module = ?", {*module}).map([] { return true; });
  }
  ASSIGN_OR_RETURN(const auto window, oldest_window(true));
  if (!window) return false;
  if (!std::exchange(has_warned_of_loss_, true)) {
    log_warning("{} is at its size limit, so the oldest samples are deleted before they were shipped",
                database_.path());
  }
  RETURN_IF_ERROR(drop_unshipped_flush(database_, *window));
  return prune(*window).map([] { return true; });
}

Result<Retention::Progress> Retention::enforce_size_limit(std::uint64_t max_bytes, std::optional<Timestamp> now) {
  ASSIGN_OR_RETURN(const Connection::FileState file, database_.file_state());
  ASSIGN_OR_RETURN(const std::uint64_t free_bytes,
                   database_.integer("SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"));
  const std::uint64_t limit = target_size(max_bytes);
  if (file.bytes - free_bytes > limit) {
    ASSIGN_OR_RETURN(const bool rolls_up, now ? bring_roll_up_forward(*now) : false);
    if (rolls_up) return Progress::More;
    ASSIGN_OR_RETURN(const auto oldest, oldest_window(false));
    if (oldest) return prune(*oldest).map([] { return Progress::More; });
    ASSIGN_OR_RETURN(const bool dropped, drop_unshipped());
    if (dropped) return Progress::More;
  }
  // SQLite reuses free pages, so shrink the file only if it is over the limit or a quarter empty.
  if (free_bytes > 0 && (file.bytes > limit || free_bytes > file.bytes / 4)) {
    RETURN_IF_ERROR(database_.script(fmt::format("PRAGMA incremental_vacuum({})", kMaxPagesPerStep)));
    ASSIGN_OR_RETURN(const Connection::FileState after, database_.file_state());
    if (after.bytes < file.bytes) return Progress::More;
  }
  return file.bytes > max_bytes ? Progress::OverSize : Progress::Done;
}

}  // namespace cfgprof
