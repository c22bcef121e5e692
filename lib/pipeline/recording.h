#pragma once

#include <functional>
#include <string>

#include "collect/collector.h"
#include "model/batch.h"
#include "store/retention.h"

namespace cfgprof {

/// Every program that records must call this first, since it is run again as its own sandboxed helper.
void serve_if_started_as_helper(const char* name);

struct Recording {
  int command_status = 0;
  CollectionTotals totals;
  std::vector<SourceVerdict> sources;
  bool last_batch_stored = true;  // the cause has been logged if not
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
};

/// Collects into a database. `program` is the name under which the run is listed. A run that cannot start leaves no
/// new database behind. With `upkeep`, what daemons have stored there is rolled up and pruned meanwhile, and the run
/// starts even if the database is full, locked or read-only.
Result<Recording> record_into(const std::string& database, const CollectOptions& options, std::string program,
                              const StartListener& started = {}, const std::optional<Upkeep>& upkeep = {});

}  // namespace cfgprof
