#pragma once

#include <optional>

#include "base/bytes/bytes.h"
#include "base/result.h"
#include "model/evidence/batch.h"

namespace cfgprof {

/// The collector's status, which is sent to the network child about once a second. The child cannot take it from the
/// database, which is out of date while writes fail, and whose totals fall when it is pruned.
struct CollectorState {
  Nanoseconds alive_at{};  // by the monotonic clock
  bool paused = false;
  bool storing = true;  // whether the last write succeeded
  std::optional<SourceKind> source;
  double overhead_limit = 0;
  Timestamp stored_until;   // the end of the last batch that was written
  CollectionTotals totals;  // since the daemon started; of the named counts, only `dropped` is passed on
};

Bytes encode(const CollectorState& state);
Result<CollectorState> decode_collector_state(ByteView bytes);

}  // namespace cfgprof
