#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/evidence/shipment.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

struct SpoolState {
  std::optional<Timestamp> oldest;  // the end of the oldest flush that the server has not acknowledged
  std::uint64_t bytes = 0;
  std::uint64_t lost_samples = 0;  // given up to a limit, since shipping was first switched on
};

/// A build whose code the server may lack.
struct OfferedCode {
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
  static Result<SpoolState> state_of(const std::string& path);

  /// Only what a daemon writes while it is on gets shipped. While it is off, what waits is kept, within the
  /// limits of `Retention`.
  Result<> switch_shipping(bool on);
  Result<std::uint64_t> waiting_samples();

  /// Makes one shipment of the oldest flushes that are in none. False if there are no such flushes.
  Result<bool> pack(const Encode& encode);
  /// Gives up the oldest shipments, but never the newest, until the rest fit. Returns their samples.
  Result<std::uint64_t> hold_size(std::uint64_t max_bytes);
  /// Forgets the oldest shipment once `send` has taken all of it. False if none waits.
  Result<bool> send_oldest(const Send& send);

  /// Some of the builds that were in shipments since they were last settled.
  Result<std::vector<OfferedCode>> offered_code();
  Result<std::vector<FileOffset>> piece_offsets(const OfferedCode& code);
  Result<ShippedPiece> piece(const OfferedCode& code, FileOffset offset);
  Result<> settle(std::span<const OfferedCode> codes);

 private:
  explicit Spool(Connection database) : database_(std::move(database)) {}

  Connection database_;
};

}  // namespace cfgprof
