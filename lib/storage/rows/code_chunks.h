#pragma once

#include "base/bytes/bytes.h"
#include "base/files/file.h"
#include "model/code/address.h"
#include "model/code/architecture.h"

namespace cfgprof {

/// Part of a binary, as both stores keep it in their table `code`.
struct CodeChunk {
  static constexpr std::size_t kMaxBytes = std::size_t{1} << 20;  // before compression

  FileOffset offset{};
  Bytes compressed;
};

/// A file in memory, full of zeros, to which the chunks of a stored binary are then written.
Result<FileDescriptor> make_code_file(std::uint64_t size);
/// Leaves the file's position at its start.
Result<> write_code_at(const FileDescriptor& file, std::uint64_t offset, ByteView plain);

/// For migrations: the architecture in the ELF header that begins a binary's first chunk. Unknown if it is damaged.
Architecture architecture_in_first_chunk(ByteView compressed);

}  // namespace cfgprof
