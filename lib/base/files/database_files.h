#pragma once

#include <array>
#include <string>

namespace cfgprof {

/// The suffixes that SQLite adds to a database's real path to name its side files: the write-ahead log and its index.
constexpr const char* kLogEnding = "-wal";
constexpr const char* kLogIndexEnding = "-shm";

inline std::array<std::string, 2> side_files_beside(const std::string& database) {
  return {database + kLogEnding, database + kLogIndexEnding};
}

}  // namespace cfgprof
