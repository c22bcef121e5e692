#pragma once

#include <optional>
#include <span>

#include "elf/elf_image.h"
#include "model/module.h"
#include "store/sqlite_writer.h"

namespace cfgprof {

/// What must be known of an ELF file to store it without parsing it.
struct FileOutline {
  Module module;
  std::uint64_t size = 0;
  std::vector<FileRange> extents;
  std::string code_hash;
  /// The file's `change_time` before it was read, if others may write it meanwhile.
  std::optional<Nanoseconds> changed;
};

FileOutline outline_file(const ElfImage& image);

/// Unlike the time of modification, it cannot be set back.
Nanoseconds change_time(int file);

constexpr std::uint64_t kMaxCodeBytes = std::uint64_t{2} << 30;

/// Copies the extents of `file` into the store, unless it has this code from a file at least as large. Sets
/// `outline.module` to the module that holds it: see `SqliteWriter::claim_code`. An error that may pass has a
/// `system_code`.
Result<> archive_code(SqliteWriter& store, FileOutline& outline, int file, std::uint64_t max_bytes = kMaxCodeBytes);

}  // namespace cfgprof
