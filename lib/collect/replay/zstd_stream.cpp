#include "collect/replay/zstd_stream.h"

#include <zstd.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace cfgprof {

ZstdStream::ZstdStream() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx), plain_(4 * kMaxPeeked) {
  if (!context_) throw std::bad_alloc();
}

void ZstdStream::feed(ByteView piece) {
  piece_.assign(piece.begin(), piece.end());
  piece_position_ = 0;
  drained_ = piece.empty();
}

Result<ByteView> ZstdStream::peek(std::size_t size) {
  while (end_ - start_ < size && !drained_) {
    std::memmove(plain_.data(), plain_.data() + start_, end_ - start_);
    end_ -= std::exchange(start_, 0);
    ZSTD_inBuffer in{piece_.data(), piece_.size(), piece_position_};
    ZSTD_outBuffer out{plain_.data(), plain_.size(), end_};
    const std::size_t code = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_isError(code) != 0) return fail("zstd: {}", ZSTD_getErrorName(code));
    piece_position_ = in.pos;
    end_ = out.pos;
    drained_ = in.pos == in.size && out.pos < out.size;
    skip(0);
  }
  return ByteView(plain_).subspan(start_, std::min(size, end_ - start_));
}

void ZstdStream::skip(std::uint64_t size) {
  to_skip_ += size;
  const std::uint64_t now = std::min<std::uint64_t>(to_skip_, end_ - start_);
  start_ += now;
  to_skip_ -= now;
}

}  // namespace cfgprof
