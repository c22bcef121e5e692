#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "binary/elf/elf_image.h"
#include "model/code/symbol_table.h"

namespace cfgprof {

struct CodeSymbol {
  std::string_view name;
  ElfAddress address{};
  std::uint64_t size = 0;  // 0 if the file does not say
  /// Local symbols of one source file share a number above 0.
  std::uint32_t source_file = 0;
  bool is_weak = false;
};

/// The functions in the symbol tables of a 64-bit file, aliases included, in no order. The table in `.gnu_debugdata`
/// stands in for a stripped `.symtab`.
std::vector<CodeSymbol> read_code_symbols(const ElfImage& image);

/// Those of them that are GNU IFUNCs. Each has the address of a resolver, which returns the function to use.
std::vector<CodeSymbol> read_ifunc_symbols(const ElfImage& image);

/// The functions in `.symtab`, of a program or of its debug file. Empty if that was stripped.
SymbolTable read_linker_symbols(const ElfImage& image);

/// The text at `offset` of a string table; empty if there is none.
std::string_view string_at(ByteView table, std::uint64_t offset);

}  // namespace cfgprof
