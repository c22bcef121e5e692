#include "binary/elf/linker_symbols.h"

#include <elf.h>

#include <unordered_map>

#include "base/bytes/byte_reader.h"
#include "binary/elf/symbols.h"

namespace cfgprof {
namespace {

std::vector<Elf64_Sym> defined_by_address(ByteView table) {
  std::vector<Elf64_Sym> symbols;
  for (ByteReader reader(table); reader.remaining() >= sizeof(Elf64_Sym);) {
    const auto symbol = reader.read<Elf64_Sym>("symbol");
    if (symbol.st_shndx != SHN_UNDEF && symbol.st_shndx != SHN_ABS) symbols.push_back(symbol);
  }
  std::ranges::stable_sort(symbols, {}, &Elf64_Sym::st_value);
  return symbols;
}

/// Assembly often gives no size. Such a symbol then lasts until the next one, within its section.
ElfAddress end_of(const Elf64_Sym& symbol, std::span<const Section> sections) {
  const bool has_no_size = symbol.st_size == 0 && symbol.st_shndx < sections.size();
  return has_no_size ? sections[symbol.st_shndx].range.end : ElfAddress{symbol.st_value} + symbol.st_size;
}

}  // namespace

SymbolTable read_linker_symbols(const ElfImage& image) {
  const std::span<const Section> sections = image.sections();
  const auto table = std::ranges::find(sections, SHT_SYMTAB, &Section::type);
  if (table == sections.end() || table->link >= sections.size()) return {};

  std::vector<LinkerSymbol> functions;
  std::unordered_map<std::string_view, std::uint32_t> locals_so_far;
  for (const Elf64_Sym& symbol : defined_by_address(table->bytes)) {
    const std::string_view name = string_at(sections[table->link].bytes, symbol.st_name);
    // Local variables are numbered too, so count them before skipping them.
    const std::uint32_t number = ELF64_ST_BIND(symbol.st_info) == STB_LOCAL ? ++locals_so_far[name] : 0;
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || name.empty()) continue;
    const ElfAddress start{symbol.st_value};
    if (!functions.empty() && functions.back().range.start == start) {
      if (number != 0 || functions.back().local_number == 0) continue;
      functions.pop_back();  // a global name is the better alias
    }
    functions.push_back({std::string(name), {start, end_of(symbol, sections)}, number});
  }
  return {std::move(functions)};
}

}  // namespace cfgprof
