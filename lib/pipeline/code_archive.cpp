#include "pipeline/code_archive.h"

#include <unistd.h>

#include "base/compression.h"

namespace cfgprof {
namespace {
constexpr std::uint64_t kMaxCodeBytes = std::uint64_t{2} << 30;
}

Result<> archive_code(SqliteWriter& store, const FileOutline& outline, int file) {
  ASSIGN_OR_RETURN(const std::uint64_t stored, store.stored_file_size(outline.module));
  if (stored >= outline.size) return {};

  std::uint64_t total = 0;
  for (const FileRange& extent : outline.extents) total = saturating_add(total, extent.size());
  if (total > kMaxCodeBytes) {
    return fail("{} has more than {} GiB of code and data, so it is not stored; keep the file for reports",
                outline.module.path, kMaxCodeBytes >> 30);
  }

  Bytes piece;
  for (const FileRange& extent : outline.extents) {
    for (FileOffset offset = extent.start; offset < extent.end; offset = offset + piece.size()) {
      piece.resize(std::min(extent.end - offset, CodePiece::kMaxBytes));
      if (::pread(file, piece.data(), piece.size(), static_cast<off_t>(offset)) != std::ssize(piece)) {
        return fail("{} changed while it was being stored", outline.module.path);
      }
      RETURN_IF_ERROR(store.add_code(outline.module, outline.size, {offset, compress(piece)}));
    }
  }
  return store.complete_code(outline.module, outline.size);
}

}  // namespace cfgprof
