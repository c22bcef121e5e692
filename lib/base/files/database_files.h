#pragma once

#include <array>
#include <string>

namespace cfgprof {

/// The suffixes that SQLite adds to a database's real path to name its side files: the write-ahead log and its index.
constexpr const char* kWalSuffix = "-wal";
constexpr const char* kWalIndexSuffix = "-shm";

inline std::array<std::string, 2> side_files_beside(const std::string& database) {
  return {database + kWalSuffix, database + kWalIndexSuffix};
}

}  // namespace cfgprof
