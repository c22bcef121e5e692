#pragma once

#include <span>

#include "model/module.h"
#include "store/sqlite_writer.h"

namespace cfgprof {

/// What must be known of an ELF file to store it without parsing it.
struct FileOutline {
  Module module;
  std::uint64_t size = 0;
  std::vector<FileRange> extents;
};

/// Copies the extents of `file` into the store, unless it has this build's code from a file at least as large.
Result<> archive_code(SqliteWriter& store, const FileOutline& outline, int file);

}  // namespace cfgprof
