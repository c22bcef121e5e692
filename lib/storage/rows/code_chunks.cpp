#include "storage/rows/code_chunks.h"

#include <elf.h>

#include <algorithm>

#include "base/bytes/byte_reader.h"
#include "base/bytes/compression.h"

namespace cfgprof {

Result<> unpack_code_chunk(ByteView compressed, std::span<std::uint8_t> room) {
  ASSIGN_OR_RETURN(const Bytes plain, decompress(compressed, CodeChunk::kMaxBytes));
  // Writers that use different sizes may have stored the same file, so that smaller chunks repeat the end of this one.
  std::copy_n(plain.begin(), std::min(plain.size(), room.size()), room.begin());
  return {};
}

Architecture architecture_in_first_chunk(ByteView compressed) {
  const Bytes plain = decompress(compressed, CodeChunk::kMaxBytes).value_or(Bytes());
  const auto header = ByteReader(plain).read<Elf64_Ehdr>("ELF header");
  return architecture_of_elf(header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB,
                             header.e_machine);
}

}  // namespace cfgprof
