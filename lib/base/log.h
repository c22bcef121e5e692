#pragma once

#include <string_view>

namespace cfgprof {

// These keep spdlog's headers, which are slow to compile, in one file of the layer.
void log_debug(std::string_view message);
void log_warning(std::string_view message);

}  // namespace cfgprof
