#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace cfgprof {

/// Hears how long work is getting on.
using Progress = std::function<void(std::string_view what, std::uint64_t done, std::uint64_t total)>;

}  // namespace cfgprof
