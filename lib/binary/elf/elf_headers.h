#pragma once

#include <string>
#include <vector>

#include "binary/elf/elf_image.h"

namespace cfgprof {

struct ProgramHeader {
  std::uint32_t type = 0;
  ElfRange range;
};

/// What the headers of a runnable ELF file say, checked against the file's size.
struct ElfHeaders {
  std::uint16_t machine = 0;
  bool is_little_endian_64 = false;
  bool position_independent = false;
  ElfAddress entry_point{};
  FileOffset end{};  // of the ELF header, or of the program headers if they follow it
  std::string build_id;
  std::vector<LoadSegment> segments;
  std::vector<ProgramHeader> others;
  std::vector<Section> sections;
  std::vector<FileRange> needed;  // by recovery; unsorted
};

/// An error's message continues a sentence that begins with the file's name.
Result<ElfHeaders> read_elf_headers(ByteView file, ElfUse use);

}  // namespace cfgprof
