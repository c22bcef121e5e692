#pragma once

#include <cstdint>
#include <set>
#include <utility>

#include "storage/clickhouse/client.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

/// Uploads the named functions that shipments have put into `outbox_functions`.
///
/// Nearly every shipment uses the same ones, and their code is large. So each is uploaded only once for each day, which
/// is the unit in which the server prunes.
class FunctionUploader {
 public:
  /// Takes some functions off the queue. Without `with_code`, only their names are sent. False if the queue was empty.
  Result<bool> upload_some(Connection& database, ClickHouseClient& client, bool with_code);
  /// Call it when the server may have lost what it was sent.
  void forget() { sent_.clear(); }

 private:
  std::int64_t day_ = 0;
  std::set<std::pair<std::uint64_t, FileOffset>> sent_;  // for `day_`, by their module's key and their start
};

}  // namespace cfgprof
