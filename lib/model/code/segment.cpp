#include "model/code/segment.h"

namespace cfgprof {

std::optional<ElfAddress> to_elf_address(std::span<const LoadSegment> segments, FileOffset code) {
  for (const LoadSegment& segment : segments) {
    if (segment.executable && code >= segment.offset && code - segment.offset < segment.size) {
      return segment.address + (code - segment.offset);
    }
  }
  return std::nullopt;
}

std::optional<FileOffset> to_file_offset(std::span<const LoadSegment> segments, ElfAddress address) {
  for (const LoadSegment& segment : segments) {
    if (address >= segment.address && address - segment.address < segment.size) {
      return segment.offset + (address - segment.address);
    }
  }
  return std::nullopt;
}

}  // namespace cfgprof
