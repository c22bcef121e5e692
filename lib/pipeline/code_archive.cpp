#include "pipeline/code_archive.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/compression.h"
#include "collect/clocks.h"

namespace cfgprof {

FileOutline outline_file(const ElfImage& image) {
  return {image.module(), image.file_size(), image.analysis_extents(), image.code_hash()};
}

Nanoseconds change_time(int file) {
  struct stat status{};
  ::fstat(file, &status);
  return to_duration(status.st_ctim);
}

Result<> archive_code(SqliteWriter& store, FileOutline& outline, int file, std::uint64_t max_bytes) {
  ASSIGN_OR_RETURN(outline.module, store.claim_code(outline.module, outline.code_hash));
  ASSIGN_OR_RETURN(const std::uint64_t stored, store.stored_file_size(outline.module));
  if (stored >= outline.size) return {};

  std::uint64_t total = 0;
  for (const FileRange& extent : outline.extents) total = saturating_add(total, extent.size());
  if (total > max_bytes) {
    return fail("{} has more than {} MB of code and data, so it is not stored; keep the file for reports",
                outline.module.path, max_bytes / 1'000'000);
  }

  Bytes piece;
  std::int64_t pieces = 0;
  for (const FileRange& extent : outline.extents) {
    for (FileOffset offset = extent.start; offset < extent.end; offset = offset + piece.size()) {
      piece.resize(std::min(extent.end - offset, CodeChunk::kMaxBytes));
      if (::pread(file, piece.data(), piece.size(), static_cast<off_t>(offset)) != std::ssize(piece)) {
        return fail("{} changed while it was being stored", outline.module.path);
      }
      RETURN_IF_ERROR(store.add_code(outline.module, outline.size, {offset, compress(piece)}));
      ++pieces;
    }
  }
  // Otherwise a file could show the right code to the hash and another to the copy.
  if (outline.changed && *outline.changed != change_time(file)) {
    return fail_with_code(EAGAIN, outline.module.path + " changed while it was being stored");
  }
  return store.transaction([&]() -> Result<> {
    // A daemon prunes builds that have no samples yet, and another writer may have completed a larger copy.
    ASSIGN_OR_RETURN(const Module holder, store.claim_code(outline.module, outline.code_hash));
    ASSIGN_OR_RETURN(const std::int64_t left, store.code_pieces(outline.module, outline.size));
    ASSIGN_OR_RETURN(const std::uint64_t completed, store.stored_file_size(outline.module));
    if (holder.identity != outline.module.identity || (left < pieces && completed < outline.size)) {
      return fail_with_code(EAGAIN, "the code of " + outline.module.path + " was pruned while it was being stored");
    }
    return store.complete_code(outline.module, outline.size);
  });
}

}  // namespace cfgprof
