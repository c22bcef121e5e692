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
  /// `series_columns` are those with which a row of `evidence` begins too.
  void add_stacks(const EvidenceGroup& group, ByteView series_columns);
  void close_evidence();
  void close_stacks();

  const Shipment* shipment_;
  std::vector<std::uint64_t> module_keys_;
  ByteWriter evidence_;
  ByteWriter stacks_;
  std::vector<EncodedInsert> inserts_;
};

/// An insert of some of the `chunk_count` chunks of one file.
EncodedInsert encode_code(const ShippedModule& module, std::uint64_t file_size, std::size_t chunk_count,
                          std::span<const CodeChunk> chunks);

struct ShippedFunction {
  std::uint64_t module = 0;  // its key
  FileOffset start{};
  std::string name;
  Bytes packed_code;  // may be empty
};

/// An insert of functions that were in use on the UTC day that begins at `day`.
EncodedInsert encode_functions(std::span<const ShippedFunction> functions, Timestamp day);

}  // namespace cfgprof
