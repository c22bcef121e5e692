#pragma once

#include <array>
#include <vector>

#include "base/bytes/byte_reader.h"
#include "base/bytes/byte_writer.h"
#include "storage/rows/row_encoding.h"

namespace cfgprof {

constexpr std::size_t kRowColumns = 6;
constexpr std::size_t kMaxUnpackedBytes = std::size_t{1} << 30;

/// Packs rows into a blob of `evidence.packed`, whose format is in docs/internals/storage.md. The layout is by column
/// and then by byte, which compresses well and is decoded without branches.
class RowPacker {
 public:
  void add(const FlatRow& row);
  Bytes finish();

 private:
  void write_chunk();

  std::vector<FlatRow> chunk_;
  ByteWriter out_;
  std::vector<std::size_t> plane_ends_;
};

/// Reads a blob that RowPacker made, a few rows at a time.
class RowUnpacker {
 public:
  static Result<RowUnpacker> open(ByteView packed);

  /// The next rows, valid until the next call. Empty at the end, and after a failure.
  std::span<const FlatRow> next();
  [[nodiscard]] Result<> status() const { return in_.status(); }

  RowUnpacker(RowUnpacker&&) = default;  // and no copy, whose views would point into the original

 private:
  explicit RowUnpacker(Bytes plain) : plain_(std::move(plain)), in_(plain_) {}
  void open_chunk();

  Bytes plain_;
  ByteReader in_;
  std::array<ByteView, kRowColumns> columns_;
  std::size_t chunk_rows_ = 0;
  std::size_t position_ = 0;  // in the chunk
  float mean_weight_ = 0;
  FileOffset previous_{};
  std::vector<FlatRow> rows_;
};

}  // namespace cfgprof
