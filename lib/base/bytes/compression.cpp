#include "base/bytes/compression.h"

#include <zlib.h>
#include <zstd.h>

#include <memory>
#include <new>

namespace cfgprof {

constexpr int kGzipWindow = MAX_WBITS + 16;  // adding 16 selects the gzip wrapper

Bytes compress(ByteView plain, std::span<const std::size_t> cuts) {
  // Making a context costs more than compressing a small frame.
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_reset(context.get(), ZSTD_reset_session_only);
  ZSTD_CCtx_setPledgedSrcSize(context.get(), plain.size());
  constexpr std::size_t kBlockHeaderBytes = 3;
  Bytes frame(ZSTD_compressBound(plain.size()) + (kBlockHeaderBytes * cuts.size()));
  ZSTD_outBuffer out{frame.data(), frame.size(), 0};
  ZSTD_inBuffer in{plain.data(), 0, 0};
  const auto compress_to = [&](std::size_t end, ZSTD_EndDirective directive) {
    in.size = end;
    // The output has room for the worst case, so only an allocation can fail.
    if (ZSTD_compressStream2(context.get(), &out, &in, directive) != 0) throw std::bad_alloc();
  };
  for (const std::size_t cut : cuts) compress_to(cut, ZSTD_e_flush);
  compress_to(plain.size(), ZSTD_e_end);
  frame.resize(out.pos);
  return frame;
}

Result<Bytes> decompress(ByteView frame, std::size_t limit) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  const auto stated = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (stated > limit) return fail("compressed data has a damaged header");
  Bytes plain(stated);
  const std::size_t size = ZSTD_decompressDCtx(context.get(), plain.data(), plain.size(), frame.data(), frame.size());
  if (ZSTD_isError(size) != 0) return fail("compressed data is damaged: {}", ZSTD_getErrorName(size));
  return plain;
}

std::string gzipped(std::string_view plain) {
  constexpr int kMemoryLevel = 8;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string packed(deflateBound(&stream, plain.size()), '\0');
  stream.next_in = as_bytes(plain).data();
  stream.avail_in = static_cast<uInt>(plain.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);  // with that much room it cannot fail
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string gunzipped_start(std::string_view packed, std::size_t size) {
  z_stream stream{};
  if (inflateInit2(&stream, kGzipWindow) != Z_OK) throw std::bad_alloc();
  std::string plain(size, '\0');
  stream.next_in = as_bytes(packed).data();
  stream.avail_in = static_cast<uInt>(packed.size());
  stream.next_out = reinterpret_cast<Bytef*>(plain.data());
  stream.avail_out = static_cast<uInt>(plain.size());
  inflate(&stream, Z_SYNC_FLUSH);
  plain.resize(stream.total_out);
  inflateEnd(&stream);
  return plain;
}

}  // namespace cfgprof
