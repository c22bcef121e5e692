#pragma once

#include "base/bytes.h"
#include "base/result.h"

namespace cfgprof {

/// One zstd frame, with a checksum, at the fastest ordinary level.
Bytes compress(ByteView plain);
/// Refuses a frame that would expand past `limit` bytes.
Result<Bytes> decompress(ByteView frame, std::size_t limit);

}  // namespace cfgprof
