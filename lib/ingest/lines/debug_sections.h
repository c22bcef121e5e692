#pragma once

#include <vector>

#include "binary/elf/elf_image.h"

namespace cfgprof {

/// The parts of a build's debug file that exports need besides its DWARF, and that the build's stored code lacks: the
/// compiler's name, the pseudo-probes and the symbols. With zeros elsewhere, they are still an ELF file.
std::vector<FileRange> debug_sections_to_keep(const ElfImage& debug_file, const ElfImage& binary);

}  // namespace cfgprof
