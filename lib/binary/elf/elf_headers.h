#pragma once

#include <string>
#include <vector>

#include "binary/elf/elf_image.h"

namespace cfgprof {

struct ProgramHeader {
  std::uint32_t type = 0;
  ElfRange range;
};

/// The contents of an ELF file's headers, checked against the file's size.
struct ElfHeaders {
  std::uint16_t machine = 0;
  bool is_little_endian_64 = false;
  bool position_independent = false;
  ElfAddress entry_point{};
  FileOffset end{};  // of the ELF header, or of the program headers if they follow it
  std::string build_id;
  std::vector<LoadSegment> segments;
  std::vector<ProgramHeader> others;  // all but PT_LOAD
  std::vector<Section> sections;
  std::vector<FileRange> needed;  // the parts of the file that CFG recovery reads; unsorted
};

/// An error's message continues a sentence that begins with the file's name.
Result<ElfHeaders> read_elf_headers(ByteView file, ElfUse use);

}  // namespace cfgprof
