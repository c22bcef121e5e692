#pragma once

#include <string_view>

namespace cfgprof {

/// The last part of a path.
inline std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

inline bool is_library_name(std::string_view name) { return name.find(".so") != std::string_view::npos; }

}  // namespace cfgprof
