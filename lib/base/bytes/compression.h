#pragma once

#include "base/bytes/bytes.h"
#include "base/result.h"

namespace cfgprof {

/// Compresses to one zstd frame, with a checksum, at the fastest ordinary level.
/// A new zstd block, with its own entropy tables, starts at each of `cuts`, which are ascending offsets.
Bytes compress(ByteView plain, std::span<const std::size_t> cuts = {});
/// Refuses a frame that would expand past `limit` bytes.
Result<Bytes> decompress(ByteView frame, std::size_t limit);

}  // namespace cfgprof
