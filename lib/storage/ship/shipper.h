#pragma once

#include <string>

#include "storage/clickhouse/access.h"
#include "storage/ship/spool.h"

namespace cfgprof {

constexpr std::chrono::milliseconds kMinShippingInterval{100};
constexpr std::chrono::hours kMaxShippingInterval{1};

struct ShippingSettings {
  ClickHouseAccess server;
  bool upload_code = true;
  /// About this much is summed into one shipment. It is the server's resolution in time.
  Nanoseconds interval = std::chrono::minutes(10);
  std::uint64_t max_spool_bytes = 250'000'000;

  friend bool operator==(const ShippingSettings&, const ShippingSettings&) = default;
};

/// Call it before collecting: only what is written while it is on gets shipped. Off keeps what waits.
Result<> set_shipping(const std::string& database, bool on);

/// Ships until the descriptor `stop` is readable or hung up; then packs what is left, and tries for a few seconds more.
/// Trouble with the server is logged and retried. It is safe to kill at any time.
Result<> run_shipper(const std::string& database, const ShippingSettings& settings, int stop);

Result<SpoolState> spool_state(const std::string& database);

}  // namespace cfgprof
