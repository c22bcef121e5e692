#pragma once

#include <string>
#include <vector>

#include "binary/elf/elf_image.h"

namespace cfgprof {

/// What a binary says of its debug information.
struct DebugClues {
  bool is_go = false;  // then its own tables have names and lines
  bool has_dwarf = false;
  bool has_symbols = false;
  std::uint32_t link_checksum = 0;
  std::string link_name;  // from .gnu_debuglink; empty without one
};

DebugClues debug_clues_of(const ElfImage& binary);

/// The parts of a build's debug file that exports need besides its DWARF, and that the build's stored code lacks: the
/// compiler's name, the pseudo-probes and the symbols. With zeros elsewhere, they are still an ELF file. The DWARF of
/// lines and functions is among them if the whole then has at most `max_bytes_with_dwarf`.
std::vector<FileRange> debug_sections_to_keep(const ElfImage& debug_file, const DebugClues& binary,
                                              std::uint64_t max_bytes_with_dwarf = 0);

std::uint64_t total_size(std::span<const FileRange> ranges);

}  // namespace cfgprof
