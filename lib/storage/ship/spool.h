#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/evidence/shipment.h"
#include "model/profile/summary.h"
#include "storage/clickhouse/client.h"
#include "storage/ship/function_uploader.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

/// A build whose code the server may lack.
struct PendingCode {
  std::int64_t id = 0;
  ShippedModule module;
  std::uint64_t file_size = 0;  // 0 if its code is not stored
};

/// The part of a daemon's database that waits to be shipped.
///
/// Flushes are summed into a shipment, which is encoded and stored before any of it is sent. Every attempt therefore
/// sends the same rows, and the flushes are free to be rolled up.
class Spool {
 public:
  using Send = std::function<Result<>(const EncodedInsert&)>;

  static Result<Spool> open(const std::string& path);

  /// Only flushes written while shipping is on are queued. While it is off the queue is kept, within Retention's
  /// limits.
  Result<> switch_shipping(bool on);
  Result<std::uint64_t> waiting_samples();

  /// Packs all queued flushes into shipments.
  Result<> pack_flushes();
  /// See `drop_shipments_over_size`.
  Result<std::uint64_t> drop_over_size(std::uint64_t max_bytes);
  /// Passes the oldest shipment's inserts to `send`, and deletes it if all succeed. False if there is no shipment.
  Result<bool> send_oldest(const Send& send);

  /// See `FunctionUploader::upload_some`.
  Result<bool> upload_pending_functions(ClickHouseClient& client, bool with_code) {
    return functions_.upload_some(database_, client, with_code);
  }
  /// Call it when the server could not be used, since it may come back empty.
  void forget_uploaded_functions() { functions_.forget(); }

  /// Takes some builds off the upload queue, and uploads those whose code the server lacks. With no `client` it only
  /// takes them off. False if the queue was empty.
  Result<bool> upload_pending_code(ClickHouseClient* client);
  /// Some builds of the upload queue. A build joins it whenever a shipment names it.
  Result<std::vector<PendingCode>> pending_code();
  Result<> remove_pending(std::span<const PendingCode> codes);

 private:
  explicit Spool(Connection database) : database_(std::move(database)) {}

  Connection database_;
  FunctionUploader functions_;
};

/// How much waits to be shipped from a database, and for how long by `now`. Absent if the database is not shipped.
Result<std::optional<SpoolSummary>> summarise_spool(const std::string& database,
                                                    Timestamp now = std::chrono::system_clock::now());

}  // namespace cfgprof
