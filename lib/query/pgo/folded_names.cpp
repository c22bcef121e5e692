#include "query/pgo/folded_names.h"

#include <algorithm>
#include <tuple>

#include "binary/elf/symbols.h"

namespace cfgprof {

FoldedNames read_folded_names(const ElfImage& image) {
  std::vector<CodeSymbol> symbols = read_code_symbols(image);
  const auto key = [](const CodeSymbol& each) { return std::tie(each.address, each.name, each.source_file); };
  std::ranges::sort(symbols, {}, key);
  // An exported function is in both symbol tables.
  symbols.erase(std::ranges::unique(symbols, {}, key).begin(), symbols.end());

  FoldedNames names;
  for (std::size_t i = 1; i < symbols.size(); ++i) {
    if (symbols[i].address != symbols[i - 1].address) continue;
    std::vector<std::string>& shared = names[symbols[i].address];
    if (shared.empty()) shared.emplace_back(symbols[i - 1].name);
    shared.emplace_back(symbols[i].name);
  }
  return names;
}

}  // namespace cfgprof
