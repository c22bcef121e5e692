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
std::optional<ElfAddress> to_elf_address(std::span<const LoadSegment> segments, FileOffset code);
std::optional<FileOffset> to_file_offset(std::span<const LoadSegment> segments, ElfAddress address);

}  // namespace cfgprof
