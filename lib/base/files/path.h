#pragma once

#include <array>
#include <string>
#include <string_view>

namespace cfgprof {

/// The last part of a path.
inline std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

inline bool is_library_name(std::string_view name) { return name.find(".so") != std::string_view::npos; }

/// The suffixes that SQLite adds to a database's real path to name its side files: the write-ahead log and its index.
constexpr const char* kWalSuffix = "-wal";
constexpr const char* kWalIndexSuffix = "-shm";

inline std::array<std::string, 2> side_files_beside(const std::string& database) {
  return {database + kWalSuffix, database + kWalIndexSuffix};
}

}  // namespace cfgprof
