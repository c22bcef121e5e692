#pragma once

#include <string>

#include "base/time.h"
#include "storage/clickhouse/access.h"

namespace cfgprof {

/// Where and how often a daemon ships its samples.
struct ShippingSettings {
  ClickHouseAccess server;
  bool upload_code = true;
  /// About this much time is summed into one shipment, so it is the server's time resolution.
  Nanoseconds interval = std::chrono::minutes(10);
  std::uint64_t max_spool_bytes = 250'000'000;

  friend bool operator==(const ShippingSettings&, const ShippingSettings&) = default;
};

/// Turns shipping on or off. Call it before collecting: only flushes written while it is on are shipped. Turning it off
/// keeps those that are queued.
Result<> set_shipping(const std::string& database, bool on);

/// Ships until the descriptor `stop` is readable or hung up; then packs what is left, and tries for a few seconds more.
/// Failed requests are logged and retried. It is safe to kill at any time.
Result<> run_shipper(const std::string& database, const ShippingSettings& settings, int stop);

}  // namespace cfgprof
