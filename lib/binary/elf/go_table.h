#pragma once

#include <vector>

#include "binary/elf/relocations.h"
#include "binary/elf/symbols.h"

namespace cfgprof {

/// The functions in the table that Go 1.18 and later keep even in stripped programs, by address. Sizes include padding.
std::vector<CodeSymbol> read_go_functions(const ElfImage& image, const Relocations& relocations);

}  // namespace cfgprof
