#pragma once

#include "storage/clickhouse/client.h"

namespace cfgprof {

/// Sends the inserts of shipments, in order, so that each counts once.
///
/// ClickHouse removes duplicate rows only within a shard, and after the shards change a resend may go to another. So
/// whenever an insert may be a resend, the sender first asks the cluster whether it already has it.
class ShipmentSender {
 public:
  explicit ShipmentSender(ClickHouseClient& client) : client_(&client) {}

  Result<> send(const EncodedInsert& insert);
  /// Call it when inserts will come again although `send` has not failed.
  void expect_repeats() { expects_repeats_ = true; }

 private:
  Result<bool> has_arrived(const EncodedInsert& insert);

  ClickHouseClient* client_;
  bool expects_repeats_ = true;  // at first, an earlier process may have sent anything
  bool has_warned_ = false;
  bool has_warned_of_stacks_ = false;
};

}  // namespace cfgprof
