#include "base/bytes/compression.h"

#include <zstd.h>

#include <memory>
#include <new>

namespace cfgprof {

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

}  // namespace cfgprof
