#pragma once

#include <functional>
#include <string>

#include "base/progress.h"
#include "collect/session/collector.h"
#include "model/evidence/batch.h"
#include "storage/sqlite/upkeep/retention.h"

namespace cfgprof {

/// Every program that records must call this first, since it is run again as its own sandboxed helper.
void serve_if_started_as_helper(const char* name);

struct Recording {
  int command_status = 0;
  CollectionTotals totals;
  std::vector<SourceVerdict> sources;
  // The cause has been logged if either is false.
  bool last_batch_stored = true;  // in the database itself, not beside it
  bool code_stored = true;
  Timestamp stored_until;
};

/// Is told when sampling has really begun, and with which source.
using StartListener = std::function<void(SourceKind)>;

/// What sets a daemon's run apart.
struct Upkeep {
  RetentionPolicy retention;
  bool ships = false;  // whether its batches are to wait for a shipper
  /// Is told of the run so far after each of the collector's steps, if the options have a supervisor.
  std::function<void(const Recording&)> progress;
  /// The total so far of the daemon's other children, which is stored as overhead too. Any thread may call it.
  std::function<Nanoseconds()> other_cpu_time;
};

/// Collects into a database. `program` is the name under which the run is listed. A run that cannot start leaves no
/// new database behind. With `upkeep`, what daemons have stored there is rolled up and pruned meanwhile, and the run
/// starts even if the database is full, locked or read-only. `finishing` follows the storing of the code that is left
/// at the end.
Result<Recording> record_into(const std::string& database, const CollectOptions& options, std::string program,
                              const StartListener& started = {}, const Progress& finishing = {},
                              const std::optional<Upkeep>& upkeep = {});

}  // namespace cfgprof
