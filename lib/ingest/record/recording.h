#pragma once

#include <functional>
#include <string>

#include "base/progress.h"
#include "collect/options.h"
#include "ingest/record/run_ledger.h"
#include "storage/sqlite/upkeep/retention.h"

namespace cfgprof {

struct Recording : RunStatus {
  int command_status = 0;
};

/// Called once sampling has started, with the source in use.
using StartListener = std::function<void(SourceKind)>;

/// The settings that only a daemon's run has.
struct DaemonRun {
  RetentionPolicy retention;
  std::optional<Nanoseconds> shipping_interval;  // present if batches are queued for shipping to ClickHouse
  /// Called after each of the collector's steps. It needs `CollectOptions::supervisor`.
  std::function<void(const RunStatus&)> on_status;
  /// The total CPU time of the daemon's other child processes, which is stored as overhead too.
  std::function<Nanoseconds()> other_cpu_time;
};

/// Samples into a database. `program` is the name under which the run is listed. A run that cannot start leaves no new
/// database behind. `finishing` reports the progress of storing the code that is still queued at the end. A daemon's
/// run also rolls up and prunes what daemons have stored, and starts even if the database is full, locked or read-only.
Result<Recording> record_into(const std::string& database, const CollectOptions& options, std::string program,
                              const StartListener& started, const Progress& finishing,
                              const std::optional<DaemonRun>& daemon = {});

/// For example "1204 samples (timer) in cfgprof.db; dropped 3 no-mapping".
std::string recording_summary(const RunStatus& run, const std::string& database);

}  // namespace cfgprof
