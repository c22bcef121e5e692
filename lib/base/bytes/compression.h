#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/bytes/bytes.h"
#include "base/result.h"

namespace cfgprof {

/// Compresses to one zstd frame, with a checksum, at the fastest ordinary level.
/// A new zstd block, with its own entropy tables, starts at each of `cuts`, which are ascending offsets.
Bytes compress(ByteView plain, std::span<const std::size_t> cuts = {});
/// Refuses a frame that would expand past `limit` bytes.
Result<Bytes> decompress(ByteView frame, std::size_t limit);

/// Compresses with gzip, for other programs that cannot read zstd. `plain` must be shorter than 4 GB.
std::string gzipped(std::string_view plain);

/// Decompresses the first `size` bytes of a gzip file, given the start of that file. Returns fewer if `packed` is too
/// short, or is not gzip.
std::string gunzipped_start(std::string_view packed, std::size_t size);

}  // namespace cfgprof
