#pragma once

#include <span>
#include <string>
#include <vector>

#include "binary/debug/debug_file.h"
#include "binary/elf/elf_image.h"

namespace cfgprof {

/// Where to look, beyond the places that a binary itself names.
struct DebugSearch {
  std::vector<std::string> debug_directories;
  std::vector<std::string> source_directories;
  bool may_download = true;  // from debuginfod, if the user has configured it
};

/// The DWARF of this very build, ready to read. `paths` are where the binary has been seen. The error says what was
/// wrong with the files that came close, and what to do.
Result<DebugFile> find_debug_file(const ElfImage& image, std::span<const std::string> paths, const DebugSearch& search);

}  // namespace cfgprof
