#pragma once

#include <optional>
#include <string>

#include "base/bytes/bytes.h"
#include "model/evidence/batch.h"
#include "serve/listen_address.h"
#include "storage/ship/shipper.h"

namespace cfgprof {

/// The network child's configuration. It holds secrets, so it must never be logged or put on a command line.
struct NetworkSettings {
  std::string database;
  std::optional<ListenAddress> listen;
  std::optional<std::string> token;
  ShippingSettings shipping;

  [[nodiscard]] bool ships() const { return !shipping.server.url.empty(); }
};

Bytes encode(const NetworkSettings& settings);
Result<NetworkSettings> decode_network_settings(ByteView bytes);

/// The collector's status, which is sent to the network child about once a second. The child cannot take it from the
/// database, which is out of date while writes fail, and whose totals fall when it is pruned.
struct CollectorState {
  Nanoseconds alive_at{};  // by the monotonic clock
  bool paused = false;
  bool storing = true;  // whether the last write succeeded
  std::optional<SourceKind> source;
  double overhead_limit = 0;
  Timestamp stored_until;  // the end of the last batch that was written
  CollectionTotals
      totals;  // since the daemon started; of the named counts, only `dropped` and `stack_ends` are passed on
};

Bytes encode(const CollectorState& state);
Result<CollectorState> decode_collector_state(ByteView bytes);

}  // namespace cfgprof
