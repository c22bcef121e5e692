#include "query/pgo/folded_names.h"

#include <algorithm>
#include <tuple>

#include "binary/elf/demangle.h"
#include "binary/elf/symbols.h"
#include "model/profile/sample_profile.h"

namespace cfgprof {
namespace {

/// The variants of a constructor or destructor differ in one digit, and are one function to a compiler.
bool is_variant_of(const std::string& symbol, const std::string& name) {
  const auto [own, other] = std::ranges::mismatch(symbol, name);
  if (own == symbol.end() || other == name.end()) return symbol == name;
  return std::equal(own + 1, symbol.end(), other + 1, name.end()) && demangle(symbol) == demangle(name);
}

}  // namespace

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

std::set<std::string> twins_of(const FoldedNames& folded, const Cfg& function, const std::string& name) {
  constexpr std::size_t kMaxInstructions = 1'000'000;
  const auto symbols = folded.find(function.address);
  if (symbols == folded.end()) return {};
  std::set<std::string> twins;
  for (const std::string& symbol : symbols->second) {
    if (twins.size() * function.instructions.size() > kMaxInstructions) break;
    std::string twin = without_clone_suffix(symbol);
    if (!is_part_of_function(symbol) && !is_variant_of(twin, name)) twins.insert(std::move(twin));
  }
  return twins;
}

double share_of_each_twin(std::size_t twins) {
  constexpr double kMaxWholeCopies = 4;
  return kMaxWholeCopies / std::max(kMaxWholeCopies, static_cast<double>(twins));
}

}  // namespace cfgprof
