#pragma once

#include <span>
#include <vector>

#include "binary/elf/elf_image.h"
#include "binary/isa/isa.h"

namespace cfgprof {

/// Part of a code section that no symbol's size and no unwind entry covers.
struct CodeGap {
  ElfRange range;
  bool starts_function = false;  // as the entry point does, or a symbol with no size
};

/// Splits sorted gaps into functions, leaving out padding and data. `areas` are all the file's code.
std::vector<ElfRange> find_uncovered_functions(const ElfImage& image, const Isa& isa, std::span<const ElfRange> areas,
                                               std::span<const CodeGap> gaps);

}  // namespace cfgprof
