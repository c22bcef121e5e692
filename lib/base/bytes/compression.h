#pragma once

#include "base/bytes/bytes.h"
#include "base/result.h"

namespace cfgprof {

/// One zstd frame, with a checksum, at the fastest ordinary level.
/// At each of `cuts`, which are rising positions, it starts afresh to learn which bytes are common.
Bytes compress(ByteView plain, std::span<const std::size_t> cuts = {});
/// Refuses a frame that would expand past `limit` bytes.
Result<Bytes> decompress(ByteView frame, std::size_t limit);

}  // namespace cfgprof
