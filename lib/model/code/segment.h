#pragma once

#include <optional>
#include <span>

#include "model/code/address.h"

namespace cfgprof {

/// The part of a PT_LOAD segment that the file holds.
struct LoadSegment {
  FileOffset offset{};
  ElfAddress address{};
  std::uint64_t size = 0;
  bool executable = false;
};

/// Looks only in executable segments, because lld packs several segments into one file page.
inline std::optional<ElfAddress> to_elf_address(std::span<const LoadSegment> segments, FileOffset code) {
  for (const LoadSegment& segment : segments) {
    if (segment.executable && code >= segment.offset && code - segment.offset < segment.size) {
      return segment.address + (code - segment.offset);
    }
  }
  return std::nullopt;
}

inline std::optional<FileOffset> to_file_offset(std::span<const LoadSegment> segments, ElfAddress address) {
  for (const LoadSegment& segment : segments) {
    if (address >= segment.address && address - segment.address < segment.size) {
      return segment.offset + (address - segment.address);
    }
  }
  return std::nullopt;
}

}  // namespace cfgprof
