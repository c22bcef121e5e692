#include "storage/ship/shipper_steps.h"

#include <algorithm>

#include "storage/clickhouse/uploaded_code.h"
#include "storage/ship/shipment_encoder.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxChunksPerInsert = 8;

Result<std::vector<EncodedInsert>> encode_shipment(const Shipment& shipment, const Spool::EachGroup& each_group) {
  ShipmentEncoder encoder(shipment);
  RETURN_IF_ERROR(each_group([&](const EvidenceGroup& group) { encoder.add(group); }));
  return encoder.finish();
}

Result<> upload(Spool& spool, ClickHouseClient& client, const PendingCode& code) {
  ASSIGN_OR_RETURN(const std::vector<std::int64_t> offsets, spool.chunk_offsets(code));
  std::vector<CodeChunk> chunks;
  for (const std::int64_t offset : offsets) {
    ASSIGN_OR_RETURN(chunks.emplace_back(), spool.chunk(code, offset));
    if (chunks.size() < kMaxChunksPerInsert && offset != offsets.back()) continue;
    RETURN_IF_ERROR(client.insert(encode_code(code.module, code.file_size, offsets.size(), chunks)));
    chunks.clear();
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

Result<bool> upload_pending_code(Spool& spool, ClickHouseClient* client) {
  ASSIGN_OR_RETURN(const std::vector<PendingCode> builds, spool.pending_code());
  if (builds.empty()) return false;
  Result<bool> outcome = true;
  if (client != nullptr) {
    std::vector<std::uint64_t> keys;
    keys.reserve(builds.size());
    for (const PendingCode& build : builds) keys.push_back(module_key(build.module));
    ASSIGN_OR_RETURN(auto uploaded, uploaded_files(*client, keys));
    for (const PendingCode& build : builds) {
      // Only a larger copy of a build replaces the server's, since it has the symbols.
      if (uploaded[module_key(build.module)].size >= build.file_size) continue;
      const Result<> sent = upload(spool, *client, build);
      if (sent) continue;
      // A refused build must not block the others. Its next shipment queues it again.
      outcome = Failure(sent.error());
      if (!is_refusal(sent.error())) return outcome;
    }
  }
  RETURN_IF_ERROR(spool.remove_pending(builds));
  return outcome;
}

}  // namespace cfgprof
