#include "storage/ship/shipper_steps.h"

#include <algorithm>

#include "storage/clickhouse/uploaded_code.h"
#include "storage/ship/shipment_encoder.h"

namespace cfgprof {
namespace {

constexpr std::size_t kPiecesPerInsert = 8;

Result<std::vector<EncodedInsert>> encode_shipment(const Shipment& shipment, const Spool::EachGroup& each_group) {
  ShipmentEncoder encoder(shipment);
  RETURN_IF_ERROR(each_group([&](const EvidenceGroup& group) { encoder.add(group); }));
  return encoder.finish();
}

Result<> upload(Spool& spool, ClickHouseClient& client, const OfferedCode& code) {
  ASSIGN_OR_RETURN(const std::vector<FileOffset> offsets, spool.piece_offsets(code));
  std::vector<ShippedPiece> pieces;
  for (const FileOffset offset : offsets) {
    ASSIGN_OR_RETURN(pieces.emplace_back(), spool.piece(code, offset));
    if (pieces.size() < kPiecesPerInsert && offset != offsets.back()) continue;
    RETURN_IF_ERROR(client.insert(encode_code(code.module, code.file_size, offsets.size(), pieces)));
    pieces.clear();
  }
  return {};
}

}  // namespace

Result<> pack_flushes(Spool& spool) {
  for (bool more = true; more;) {
    ASSIGN_OR_RETURN(more, spool.pack(encode_shipment));
  }
  return {};
}

Result<bool> settle_offered_code(Spool& spool, ClickHouseClient* client) {
  ASSIGN_OR_RETURN(const std::vector<OfferedCode> offers, spool.offered_code());
  if (offers.empty()) return false;
  Result<bool> outcome = true;
  if (client != nullptr) {
    std::vector<std::uint64_t> keys;
    keys.reserve(offers.size());
    for (const OfferedCode& offer : offers) keys.push_back(module_key(offer.module));
    ASSIGN_OR_RETURN(auto uploaded, uploaded_files(*client, keys));
    for (const OfferedCode& offer : offers) {
      // Of two copies of a build the larger has the symbols.
      if (uploaded[module_key(offer.module)].size >= offer.file_size) continue;
      const Result<> sent = upload(spool, *client, offer);
      if (sent) continue;
      // A refused build must not hold up the others. Its next shipment offers it again.
      outcome = Failure(sent.error());
      if (!is_refusal(sent.error())) return outcome;
    }
  }
  RETURN_IF_ERROR(spool.settle(offers));
  return outcome;
}

}  // namespace cfgprof
