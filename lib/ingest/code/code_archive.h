#pragma once

#include <optional>
#include <span>

#include "binary/elf/elf_image.h"
#include "model/code/module.h"
#include "storage/sqlite/sqlite_writer.h"

namespace cfgprof {

/// What must be known of an ELF file to store it without parsing it.
struct FileOutline {
  Module module;
  std::uint64_t size = 0;
  std::vector<FileRange> extents;
  std::string code_hash;
  /// The file's `change_time` before it was read, if others may write it meanwhile.
  std::optional<Nanoseconds> changed;

  /// How much there is to store.
  [[nodiscard]] std::uint64_t extent_bytes() const;
};

FileOutline outline_file(const ElfImage& image);

/// Unlike the time of modification, it cannot be set back.
Nanoseconds change_time(int file);

constexpr std::uint64_t kMaxCodeBytes = std::uint64_t{2} << 30;

Result<> check_code_size(const FileOutline& outline, std::uint64_t max_bytes);

/// The copying of one file's extents into a store, a piece at a time. Readers see none of it until all is there.
class CodeCopy {
 public:
  explicit CodeCopy(FileOutline outline) : outline_(std::move(outline)) {}

  /// True once the store has this code from a file at least as large. Given another store, it starts anew. EAGAIN
  /// says that this copy is of no more use; after any other error it can go on.
  Result<bool> step(SqliteWriter& store, int file);
  /// Deletes what it has stored, unless that is whole.
  Result<> discard(SqliteWriter& store) const;

  [[nodiscard]] const FileOutline& outline() const { return outline_; }
  /// The module that holds the code, once a step has succeeded: see `SqliteWriter::claim_code`.
  [[nodiscard]] const Module& holder() const { return holder_; }
  [[nodiscard]] std::uint64_t bytes_left() const { return outline_.extent_bytes() - copied_; }

 private:
  [[nodiscard]] FileRange next_piece() const;
  Result<> copy_piece(SqliteWriter& store, int file);
  Result<> complete(SqliteWriter& store) const;

  FileOutline outline_;
  Module holder_;
  std::string database_;  // that `holder_` and the counts are of
  std::uint64_t copied_ = 0;
  std::int64_t pieces_ = 0;
};

/// A whole `CodeCopy` at once. Sets `outline.module` to its holder. An error that may pass has a `system_code`.
Result<> archive_code(SqliteWriter& store, FileOutline& outline, int file);

}  // namespace cfgprof
