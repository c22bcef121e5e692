#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/result.h"

namespace cfgprof {

/// Lays a graph out with the `dot` in PATH, and returns the SVG document.
Result<std::string> draw_svg(std::string_view dot, std::chrono::milliseconds limit = std::chrono::seconds(60));

}  // namespace cfgprof
