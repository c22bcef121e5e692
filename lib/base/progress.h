#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace cfgprof {

/// Progress callback for slow operations.
using Progress = std::function<void(std::string_view what, std::uint64_t done, std::uint64_t total)>;

}  // namespace cfgprof
