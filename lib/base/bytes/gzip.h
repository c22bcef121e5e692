#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cfgprof {

/// For the outside programs that take no zstd. `plain` must be shorter than 4 GB.
std::string gzipped(std::string_view plain);

/// The first `size` bytes of what a gzip file holds, from the file's own first bytes. Fewer if those do not suffice, or
/// are not gzip's.
std::string gunzipped_start(std::string_view packed, std::size_t size);

}  // namespace cfgprof
