#pragma once

#include <optional>

#include "binary/elf/elf_image.h"
#include "ingest/lines/debug_sections.h"
#include "model/code/module.h"
#include "storage/sqlite/sqlite_writer.h"

namespace cfgprof {

/// What is needed to store an ELF file's code without parsing the file again.
struct FileOutline {
  Module module;
  std::uint64_t size = 0;
  std::vector<FileRange> extents;
  std::string code_hash;
  DebugClues debug{};
  /// The file's `change_time` from before it was hashed. Set it if other processes may write to the file.
  std::optional<Nanoseconds> changed;

  /// The number of bytes to store.
  [[nodiscard]] std::uint64_t extent_bytes() const { return total_size(extents); }
};

FileOutline outline_file(const ElfImage& image);

/// The file's ctime, which unlike its mtime cannot be set back.
Nanoseconds change_time(int file);

constexpr std::uint64_t kMaxCodeBytes = std::uint64_t{2} << 30;

Result<> check_code_size(const FileOutline& outline, std::uint64_t max_bytes);

/// Copies one file's extents into a store, a piece at a time. Readers see none of them until the copy is complete.
class CodeCopy {
 public:
  explicit CodeCopy(FileOutline outline) : outline_(std::move(outline)) {}

  /// Copies one piece. Returns true once the store has this code from a file at least as large. With a different store,
  /// the copy restarts. After EAGAIN the copy must be discarded; after any other error it can continue.
  Result<bool> step(SqliteWriter& store, int file);
  /// Deletes the stored pieces, unless the copy is complete.
  Result<> discard(SqliteWriter& store) const;

  [[nodiscard]] const FileOutline& outline() const { return outline_; }
  /// The module under which the code is stored. Valid once a step has succeeded: see `SqliteWriter::claim_code`.
  [[nodiscard]] const Module& module() const { return module_; }
  [[nodiscard]] std::uint64_t bytes_left() const { return outline_.extent_bytes() - copied_; }

 private:
  [[nodiscard]] FileRange next_piece() const;
  Result<> copy_piece(SqliteWriter& store, int file);
  Result<> complete(SqliteWriter& store) const;

  FileOutline outline_;
  Module module_;
  std::string database_;  // the path of the store to which the other members apply
  std::uint64_t copied_ = 0;
  std::int64_t pieces_ = 0;
};

/// Runs a `CodeCopy` to its end, and sets `outline.module` to the module under which the code is stored. An error that
/// may be temporary has a `system_code`.
Result<> archive_code(SqliteWriter& store, FileOutline& outline, int file);

}  // namespace cfgprof
