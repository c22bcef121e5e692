#pragma once

#include <span>
#include <vector>

#include "base/bytes/byte_writer.h"
#include "model/evidence/shipment.h"
#include "storage/rows/code_chunks.h"

namespace cfgprof {

/// The value of the tables' column `module`.
std::uint64_t module_key(const ShippedModule& module);

/// Turns a shipment into inserts for the tables of schema/clickhouse.
class ShipmentEncoder {
 public:
  explicit ShipmentEncoder(const Shipment& shipment);

  /// Call it once for each source and set of labels.
  void add(const EvidenceGroup& group);
  /// The inserts, in the order in which they must be sent.
  std::vector<EncodedInsert> finish();

 private:
  void close_evidence();

  const Shipment* shipment_;
  std::vector<std::uint64_t> module_keys_;
  ByteWriter evidence_;
  std::vector<EncodedInsert> inserts_;
};

/// An insert of some of the `chunk_count` chunks of one file.
EncodedInsert encode_code(const ShippedModule& module, std::uint64_t file_size, std::size_t chunk_count,
                          std::span<const CodeChunk> chunks);

}  // namespace cfgprof
