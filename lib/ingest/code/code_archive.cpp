#include "ingest/code/code_archive.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes/compression.h"
#include "base/clocks.h"
#include "storage/sqlite/stored_code.h"

namespace cfgprof {

FileOutline outline_file(const ElfImage& image) {
  return {image.module(), image.file_size(), image.analysis_extents(), image.code_hash(), debug_clues_of(image)};
}

Nanoseconds change_time(int file) {
  struct stat status{};
  ::fstat(file, &status);
  return to_duration(status.st_ctim);
}

Result<> check_code_size(const FileOutline& outline, std::uint64_t max_bytes) {
  if (outline.extent_bytes() <= max_bytes) return {};
  return fail("{} has more than {} MB of code and data, so it is not stored; keep the file for reports",
              outline.module.path, max_bytes / 1'000'000);
}

Result<bool> CodeCopy::step(SqliteWriter& store, int file) {
  if (store.connection().path() != database_) {
    ASSIGN_OR_RETURN(module_, store.claim_code(outline_.module, outline_.code_hash));
    database_ = store.connection().path();
    copied_ = 0;
    pieces_ = 0;
  }
  // Another writer may be storing the same build.
  ASSIGN_OR_RETURN(const std::uint64_t stored, store.stored_file_size(module_));
  if (stored >= outline_.size) return true;
  if (bytes_left() != 0) RETURN_IF_ERROR(copy_piece(store, file));
  if (bytes_left() != 0) return false;
  return complete(store).map([] { return true; });
}

FileRange CodeCopy::next_piece() const {
  std::uint64_t skipped = copied_;
  for (const FileRange& extent : outline_.extents) {
    if (skipped < extent.size()) {
      const FileOffset start = extent.start + skipped;
      return {start, start + std::min(extent.end - start, CodeChunk::kMaxBytes)};
    }
    skipped -= extent.size();
  }
  return {};
}

Result<> CodeCopy::copy_piece(SqliteWriter& store, int file) {
  const FileRange range = next_piece();
  // Code compresses to about half. The current piece is written twice: to the WAL, and from there to the main file.
  RETURN_IF_ERROR(check_room_for_code(store.connection(), (bytes_left() + range.size()) / 2));
  Bytes piece(range.size());
  const bool is_read = ::pread(file, piece.data(), piece.size(), static_cast<off_t>(range.start)) == std::ssize(piece);
  // If the file has changed since it was hashed, the stored code might not match its hash.
  if (!is_read || (outline_.changed && *outline_.changed != change_time(file))) {
    return Failure(Error{outline_.module.path + " changed while it was being stored", EAGAIN});
  }
  std::vector<CodeChunk> chunks;
  for (std::size_t at = 0; at < piece.size(); at += CodeChunk::kUsualBytes) {
    const std::size_t size = std::min(piece.size() - at, CodeChunk::kUsualBytes);
    chunks.push_back({range.start + at, compress(ByteView(piece).subspan(at, size))});
  }
  RETURN_IF_ERROR(store.transaction([&]() -> Result<> {
    for (const CodeChunk& chunk : chunks) RETURN_IF_ERROR(store.add_code(module_, outline_.size, chunk));
    return {};
  }));
  copied_ += piece.size();
  pieces_ += std::ssize(chunks);
  return {};
}

Result<> CodeCopy::complete(SqliteWriter& store) const {
  return store.transaction([&]() -> Result<> {
    // A daemon prunes builds that have no samples yet, and another writer may have completed a larger copy.
    ASSIGN_OR_RETURN(const Module claimed, store.claim_code(module_, outline_.code_hash));
    ASSIGN_OR_RETURN(const std::int64_t pieces_found, store.code_pieces(module_, outline_.size));
    ASSIGN_OR_RETURN(const std::uint64_t completed, store.stored_file_size(module_));
    if (claimed.identity != module_.identity || (pieces_found < pieces_ && completed < outline_.size)) {
      return Failure(Error{"the code of " + module_.path + " was pruned while it was being stored", EAGAIN});
    }
    return store.complete_code(module_, outline_.size);
  });
}

Result<> CodeCopy::discard(SqliteWriter& store) const {
  if (store.connection().path() != database_) return {};
  return discard_unfinished_code(store.connection(), module_, outline_.size);
}

Result<> archive_code(SqliteWriter& store, FileOutline& outline, int file) {
  ASSIGN_OR_RETURN(outline.module, store.claim_code(outline.module, outline.code_hash));
  RETURN_IF_ERROR(check_code_size(outline, kMaxCodeBytes));
  CodeCopy copy(outline);
  Result<bool> is_complete = false;
  while (is_complete && !*is_complete) is_complete = copy.step(store, file);
  if (is_complete) return {};
  if (is_complete.error().system_code == ENOSPC) std::ignore = copy.discard(store);
  return Failure(is_complete.error());
}

}  // namespace cfgprof
