#include "binary/elf/symbols.h"

#include <elf.h>

#include <algorithm>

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

void read_table(const ElfImage& image, ByteView table, ByteView strings, std::vector<CodeSymbol>& symbols) {
  std::uint32_t source_file = 1;
  for (ByteReader reader(table); reader.remaining() >= sizeof(Elf64_Sym);) {
    const auto symbol = reader.read<Elf64_Sym>("symbol");
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE) ++source_file;
    if (!is_code_symbol(symbol, image.sections())) continue;
    const std::string_view versioned = string_at(strings, symbol.st_name);
    symbols.push_back({.name = versioned.substr(0, versioned.find("@@")),
                       .address = ElfAddress{symbol.st_value},
                       .size = symbol.st_size,
                       .source_file = ELF64_ST_BIND(symbol.st_info) == STB_LOCAL ? source_file : 0});
  }
}

/// Returns whether the file has a symbol table of that type.
bool read_section(const ElfImage& image, std::uint32_t type, std::vector<CodeSymbol>& symbols) {
  const std::span<const Section> sections = image.sections();
  const auto table = std::ranges::find(sections, type, &Section::type);
  if (table == sections.end() || table->link >= sections.size()) return false;
  read_table(image, table->bytes, sections[table->link].bytes, symbols);
  return true;
}

}  // namespace

std::vector<CodeSymbol> read_code_symbols(const ElfImage& image) {
  std::vector<CodeSymbol> symbols;
  read_section(image, SHT_SYMTAB, symbols);
  if (!read_section(image, SHT_DYNSYM, symbols)) {
    const ByteView table = dynamic_bytes(image, DT_SYMTAB);
    read_table(image, table.first(std::min(table.size(), dynamic_symbol_count(image) * sizeof(Elf64_Sym))),
               dynamic_bytes(image, DT_STRTAB, DT_STRSZ), symbols);
  }
  return symbols;
}

std::string_view string_at(ByteView table, std::uint64_t offset) {
  if (offset >= table.size()) return {};
  const std::string_view rest = as_text(table).substr(offset, kMaxNameBytes);
  return rest.substr(0, rest.find('\0'));
}

}  // namespace cfgprof
