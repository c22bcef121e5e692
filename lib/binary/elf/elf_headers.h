#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes/bytes.h"
#include "base/bytes/lazy_bytes.h"
#include "base/result.h"
#include "model/code/segment.h"

namespace cfgprof {

struct Section {
  std::string_view name;
  std::uint32_t type = 0;  // SHT_*
  std::uint32_t link = 0;
  bool loaded = false;
  bool executable = false;
  ElfRange range;
  /// Empty if the file does not hold them. Of stored code, only those of symbols and names are loaded; for others, use
  /// `ElfImage::bytes_from`.
  ByteView bytes;
};

enum class ElfUse : std::uint8_t {
  Code,
  SectionsOnly,  // also accepts a separate debug file; the image then has no segments
};

struct ProgramHeader {
  std::uint32_t type = 0;
  ElfRange range;
};

/// The contents of an ELF file's headers, checked against the file's size.
struct ElfHeaders {
  std::uint16_t machine = 0;
  bool is_little_endian_64 = false;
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
/// Loads what it reads, and the symbols.
Result<ElfHeaders> read_elf_headers(const LazyBytes& file);

}  // namespace cfgprof
