#pragma once

#include <vector>

#include "binary/elf/relocations.h"
#include "binary/elf/symbols.h"

namespace cfgprof {

/// The functions in Go's `pclntab`, by address. Go 1.18 and later keep it even in stripped programs. Sizes include
/// padding.
std::vector<CodeSymbol> read_go_functions(const ElfImage& image, const Isa& isa, const Relocations& relocations);

}  // namespace cfgprof
