#pragma once

#include <cstdint>
#include <memory>

#include "base/bytes/bytes.h"
#include "base/result.h"

struct ZSTD_DCtx_s;

namespace cfgprof {

/// One zstd stream that arrives in pieces. It is expanded a little at a time, so no piece can fill the memory.
class ZstdStream {
 public:
  static constexpr std::size_t kMaxPeeked = std::size_t{1} << 16;

  ZstdStream();

  /// Only once `peek` has fallen short.
  void feed(ByteView piece);
  /// The next `size` bytes; fewer if they need another piece. Valid until the next `peek`.
  Result<ByteView> peek(std::size_t size);
  /// May reach beyond what has arrived.
  void skip(std::uint64_t size);
  /// Whether a `peek` or a `skip` was left waiting.
  [[nodiscard]] bool is_midway() const { return start_ != end_ || to_skip_ != 0; }

 private:
  struct Free {
    void operator()(ZSTD_DCtx_s* context) const;
  };

  std::unique_ptr<ZSTD_DCtx_s, Free> context_;
  Bytes piece_;
  std::size_t piece_position_ = 0;
  Bytes plain_;
  std::size_t start_ = 0;  // the unread part of `plain_`
  std::size_t end_ = 0;
  std::uint64_t to_skip_ = 0;
  bool drained_ = true;
};

}  // namespace cfgprof
