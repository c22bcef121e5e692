#pragma once

#include <string>
#include <string_view>

namespace cfgprof {

/// For the outside programs that take no zstd. `plain` must be shorter than 4 GB.
std::string gzipped(std::string_view plain);

}  // namespace cfgprof
