#pragma once

#include <array>
#include <vector>

#include "base/bytes/byte_reader.h"
#include "base/bytes/byte_writer.h"
#include "model/evidence/evidence.h"

namespace cfgprof {

/// Every kind of row has this shape on disk.
struct FlatRow {
  FileOffset first{};
  FileOffset second{};      // a branch's target or a range's end; otherwise `first` again
  std::uint64_t extra = 0;  // mispredictions; or a tick's role, and above two bits its flags plus one
  Tally tally;
};

constexpr std::size_t kRowColumns = 6;
constexpr std::size_t kMaxUnpackedBytes = std::size_t{1} << 30;

/// Makes a blob of `evidence.packed`, which docs/internals/storage.md describes. Like bytes of like fields lie
/// together, so they compress well and are read with no test for each.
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

/// Reads one, a few rows at a time.
class RowUnpacker {
 public:
  static Result<RowUnpacker> open(ByteView packed);

  /// Empty at the end, and after a failure. Valid until the next call.
  std::span<const FlatRow> next();
  [[nodiscard]] Result<> status() const { return in_.status(); }

  RowUnpacker(RowUnpacker&&) = default;
  RowUnpacker& operator=(RowUnpacker&&) = default;
  RowUnpacker(const RowUnpacker&) = delete;
  RowUnpacker& operator=(const RowUnpacker&) = delete;
  ~RowUnpacker() = default;

 private:
  explicit RowUnpacker(Bytes plain) : plain_(std::move(plain)), in_(plain_) {}
  void open_chunk();

  Bytes plain_;
  ByteReader in_;
  std::array<ByteView, kRowColumns> columns_;
  std::size_t chunk_rows_ = 0;
  std::size_t position_ = 0;  // in the chunk
  float usual_weight_ = 0;
  FileOffset previous_{};
  std::vector<FlatRow> rows_;
};

}  // namespace cfgprof
