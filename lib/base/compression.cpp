#include "base/compression.h"

#include <zstd.h>

#include <memory>
#include <new>

namespace cfgprof {

Bytes compress(ByteView plain) {
  // Making a context costs more than compressing a small frame.
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  Bytes frame(ZSTD_compressBound(plain.size()));
  const std::size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), plain.data(), plain.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();  // with room for the bound, nothing else can fail
  frame.resize(size);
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
