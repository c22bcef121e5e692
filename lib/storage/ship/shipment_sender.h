#pragma once

#include "storage/clickhouse/client.h"

namespace cfgprof {

/// Sends the inserts of shipments, in order, so that each counts once.
///
/// Repeated rows replace themselves only within a shard, and after a change of the shards a resend goes to another. So
/// while an insert may have been sent before, a cluster is first asked whether it has it.
class ShipmentSender {
 public:
  explicit ShipmentSender(ClickHouseClient& client) : client_(&client) {}

  Result<> send(const EncodedInsert& insert);
  /// Call it when inserts will come again although `send` has not failed.
  void expect_repeats() { expects_repeats_ = true; }

 private:
  Result<bool> has_arrived(const EncodedInsert& insert);

  ClickHouseClient* client_;
  bool expects_repeats_ = true;  // of what an earlier process has sent
  bool has_warned_ = false;
};

}  // namespace cfgprof
