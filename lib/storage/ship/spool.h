#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/evidence/shipment.h"
#include "storage/rows/code_chunks.h"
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
  using GroupVisitor = std::function<void(const EvidenceGroup&)>;
  /// Calls its argument with each series of the shipment.
  using EachGroup = std::function<Result<>(const GroupVisitor&)>;
  using Encode = std::function<Result<std::vector<EncodedInsert>>(const Shipment&, const EachGroup&)>;
  using Send = std::function<Result<>(const EncodedInsert&)>;

  static Result<Spool> open(const std::string& path);

  /// Only flushes written while shipping is on are queued. While it is off the queue is kept, within Retention's
  /// limits.
  Result<> switch_shipping(bool on);
  Result<std::uint64_t> waiting_samples();

  /// Makes one shipment of the oldest queued flushes. False if there are none.
  Result<bool> pack(const Encode& encode);
  /// See `drop_shipments_over_size`.
  Result<std::uint64_t> drop_over_size(std::uint64_t max_bytes);
  /// Passes the oldest shipment's inserts to `send`, and deletes it if all succeed. False if there is no shipment.
  Result<bool> send_oldest(const Send& send);

  /// Some builds of the upload queue. A build joins it whenever a shipment names it.
  Result<std::vector<PendingCode>> pending_code();
  Result<std::vector<std::int64_t>> chunk_offsets(const PendingCode& code);
  Result<CodeChunk> chunk(const PendingCode& code, std::int64_t offset);
  Result<> remove_pending(std::span<const PendingCode> codes);

 private:
  explicit Spool(Connection database) : database_(std::move(database)) {}

  Connection database_;
};

}  // namespace cfgprof
