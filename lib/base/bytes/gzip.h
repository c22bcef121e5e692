#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cfgprof {

/// Compresses with gzip, for other programs that cannot read zstd. `plain` must be shorter than 4 GB.
std::string gzipped(std::string_view plain);

/// Decompresses the first `size` bytes of a gzip file, given the start of that file. Returns fewer if `packed` is too
/// short, or is not gzip.
std::string gunzipped_start(std::string_view packed, std::size_t size);

}  // namespace cfgprof
