#pragma once

#include <cstdint>
#include <memory>

#include "base/bytes/bytes.h"
#include "base/result.h"

struct ZSTD_DCtx_s;

namespace cfgprof {

/// Decompresses one zstd stream that arrives in pieces, a little at a time, so that no piece can fill the memory.
class ZstdStream {
 public:
  static constexpr std::size_t kMaxPeeked = std::size_t{1} << 16;

  ZstdStream();

  /// Adds the next piece. Call it only once `peek` has returned too few bytes.
  void feed(ByteView piece);
  /// The next `size` bytes; fewer if they need another piece. Valid until the next `peek`.
  Result<ByteView> peek(std::size_t size);
  /// `size` may reach beyond what has arrived.
  void skip(std::uint64_t size);
  /// Whether bytes are left over or still to be skipped, so that ending here would cut a record.
  [[nodiscard]] bool is_inside_record() const { return start_ != end_ || to_skip_ != 0; }

 private:
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> context_;
  Bytes piece_;
  std::size_t piece_position_ = 0;
  Bytes plain_;
  std::size_t start_ = 0;  // the unread part of `plain_`
  std::size_t end_ = 0;
  std::uint64_t to_skip_ = 0;
  bool drained_ = true;
};

}  // namespace cfgprof
