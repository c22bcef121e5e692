#include "binary/elf/symbols.h"

#include <elf.h>

#include <algorithm>
#include <unordered_map>

#include "base/bytes/byte_reader.h"
#include "binary/elf/dynamic_table.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxNameBytes = 16384;

/// Nothing states the size of the dynamic symbol table, but its hash table implies it.
std::uint64_t dynamic_symbol_count(const ElfImage& image) {
  if (ByteReader hash(dynamic_bytes(image, DT_HASH)); hash.remaining() != 0) {
    hash.skip(4, "bucket count");
    return hash.read<std::uint32_t>("chain count");
  }
  ByteReader hash(dynamic_bytes(image, DT_GNU_HASH));
  const auto buckets = hash.read<std::uint32_t>("bucket count");
  const auto first_hashed = hash.read<std::uint32_t>("first hashed symbol");
  const auto filter_words = hash.read<std::uint32_t>("filter size");
  hash.skip(4 + (std::uint64_t{filter_words} * 8), "filter");
  std::uint64_t last = 0;
  for (std::uint32_t i = 0; i < buckets && hash.ok(); ++i) {
    last = std::max<std::uint64_t>(last, hash.read<std::uint32_t>("bucket"));
  }
  if (last < first_hashed) return first_hashed;
  hash.skip((last - first_hashed) * 4, "chains");
  while ((hash.read<std::uint32_t>("chain") & 1U) == 0 && hash.ok()) ++last;
  return hash.ok() ? last + 1 : 0;
}

bool is_code_symbol(const Elf64_Sym& symbol, std::span<const Section> sections) {
  if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS) return false;
  const int type = ELF64_ST_TYPE(symbol.st_info);
  if (type == STT_FUNC || type == STT_GNU_IFUNC) return true;
  // Assembly often leaves out the type of what it exports.
  if (type != STT_NOTYPE || ELF64_ST_BIND(symbol.st_info) == STB_LOCAL || symbol.st_shndx >= sections.size()) {
    return false;
  }
  const Section& section = sections[symbol.st_shndx];
  return section.executable && section.range.contains(ElfAddress{symbol.st_value});
}

/// A symbol table, with what its entries refer to.
struct RawSymbols {
  ByteView entries;
  ByteView strings;
  std::span<const Section> sections;
};

std::optional<RawSymbols> symbols_of_type(std::span<const Section> sections, std::uint32_t type) {
  const auto table = std::ranges::find(sections, type, &Section::type);
  if (table == sections.end() || table->link >= sections.size()) return std::nullopt;
  return RawSymbols{table->bytes, sections[table->link].bytes, sections};
}

RawSymbols static_symbols(const ElfImage& image) {
  if (const std::optional<RawSymbols> own = symbols_of_type(image.sections(), SHT_SYMTAB)) return *own;
  return symbols_of_type(image.mini_debug_sections(), SHT_SYMTAB).value_or(RawSymbols{});
}

RawSymbols dynamic_symbols(const ElfImage& image) {
  if (const std::optional<RawSymbols> section = symbols_of_type(image.sections(), SHT_DYNSYM)) return *section;
  const ByteView table = dynamic_bytes(image, DT_SYMTAB);
  return {table.first(std::min(table.size(), dynamic_symbol_count(image) * sizeof(Elf64_Sym))),
          dynamic_bytes(image, DT_STRTAB, DT_STRSZ), image.sections()};
}

std::vector<CodeSymbol> code_symbols(const ElfImage& image, bool only_ifuncs) {
  std::vector<CodeSymbol> symbols;
  for (const RawSymbols& table : {static_symbols(image), dynamic_symbols(image)}) {
    std::uint32_t source_file = 1;
    for (ByteReader reader(table.entries); reader.remaining() >= sizeof(Elf64_Sym);) {
      const auto symbol = reader.read<Elf64_Sym>("symbol");
      const int type = ELF64_ST_TYPE(symbol.st_info);
      const int binding = ELF64_ST_BIND(symbol.st_info);
      if (type == STT_FILE) ++source_file;
      if ((only_ifuncs && type != STT_GNU_IFUNC) || !is_code_symbol(symbol, table.sections)) continue;
      const std::string_view versioned = string_at(table.strings, symbol.st_name);
      symbols.push_back({.name = versioned.substr(0, versioned.find("@@")),
                         .address = ElfAddress{symbol.st_value},
                         .size = symbol.st_size,
                         .source_file = binding == STB_LOCAL ? source_file : 0,
                         .is_weak = binding == STB_WEAK});
    }
  }
  return symbols;
}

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

std::vector<CodeSymbol> read_code_symbols(const ElfImage& image) { return code_symbols(image, false); }

std::vector<CodeSymbol> read_ifunc_symbols(const ElfImage& image) { return code_symbols(image, true); }

SymbolTable read_linker_symbols(const ElfImage& image) {
  const std::span<const Section> sections = image.sections();
  const std::optional<RawSymbols> table = symbols_of_type(sections, SHT_SYMTAB);
  if (!table) return {};

  std::vector<LinkerSymbol> functions;
  std::unordered_map<std::string_view, std::uint32_t> locals_so_far;
  for (const Elf64_Sym& symbol : defined_by_address(table->entries)) {
    const std::string_view name = string_at(table->strings, symbol.st_name);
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

std::string_view string_at(ByteView table, std::uint64_t offset) {
  if (offset >= table.size()) return {};
  const std::string_view rest = as_text(table).substr(offset, kMaxNameBytes);
  return rest.substr(0, rest.find('\0'));
}

}  // namespace cfgprof
