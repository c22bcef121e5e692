#pragma once

#include "binary/elf/elf_image.h"
#include "model/code/symbol_table.h"

namespace cfgprof {

/// The functions in `.symtab`, of a program or of its debug file. Empty if that was stripped.
SymbolTable read_linker_symbols(const ElfImage& image);

}  // namespace cfgprof
