#include "storage/rows/code_chunks.h"

#include <elf.h>
#include <unistd.h>

#include "base/bytes/byte_reader.h"
#include "base/bytes/compression.h"

namespace cfgprof {

Result<FileDescriptor> make_code_file(std::uint64_t size) {
  ASSIGN_OR_RETURN(FileDescriptor file, make_memory_file("stored code"));
  if (::ftruncate(file.get(), static_cast<off_t>(size)) != 0) return fail_errno("cannot unpack the stored code");
  return file;
}

Result<> write_code_at(const FileDescriptor& file, std::uint64_t offset, ByteView plain) {
  ::lseek(file.get(), static_cast<off_t>(offset), SEEK_SET);
  Result<> written = write_all(file.get(), as_text(plain));
  ::lseek(file.get(), 0, SEEK_SET);
  return written;
}

Architecture architecture_in_first_chunk(ByteView compressed) {
  const Bytes plain = decompress(compressed, CodeChunk::kMaxBytes).value_or(Bytes());
  const auto header = ByteReader(plain).read<Elf64_Ehdr>("ELF header");
  return architecture_of_elf(header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB,
                             header.e_machine);
}

}  // namespace cfgprof
