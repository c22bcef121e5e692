#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/code/address.h"

namespace cfgprof {

/// A function, or a split-off part of one, as the linker knows it.
struct LinkerSymbol {
  std::string name;
  ElfRange range;
  /// 0 for a global symbol. The local symbols of one name count from 1, by address.
  std::uint32_t local_number = 0;
};

struct SymbolTable {
  std::vector<LinkerSymbol> symbols;  // sorted by address, with one name for each address

  [[nodiscard]] const LinkerSymbol* at(ElfAddress inside) const {
    const std::optional<std::size_t> index = index_holding(symbols, inside, &LinkerSymbol::range);
    return index ? &symbols[*index] : nullptr;
  }
};

}  // namespace cfgprof
