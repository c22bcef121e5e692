#include "binary/elf/go_table.h"

#include <algorithm>

#include "base/bytes/byte_reader.h"

namespace cfgprof {
namespace {

constexpr std::uint32_t kMagicGo118 = 0xffff'fff0;
constexpr std::uint32_t kMagicGo120 = 0xffff'fff1;

struct Header {
  std::uint32_t magic;
  std::uint16_t zero;
  std::uint8_t min_instruction_bytes;
  std::uint8_t pointer_bytes;
  std::uint64_t function_count;
  std::uint64_t file_count;
  std::uint64_t text_start;
  std::uint64_t names_offset;
  std::uint64_t units_offset;
  std::uint64_t files_offset;
  std::uint64_t values_offset;
  std::uint64_t functions_offset;
};

struct IndexEntry {
  std::uint32_t code_offset;
  std::uint32_t record_offset;
};

bool starts_with_header(ByteView bytes, const Isa& isa) {
  if (bytes.size() < sizeof(Header)) return false;
  const auto header = ByteReader(bytes).read<Header>("header");
  return (header.magic == kMagicGo118 || header.magic == kMagicGo120) && header.zero == 0 &&
         header.min_instruction_bytes == isa.traits().min_instruction_bytes &&
         header.pointer_bytes == sizeof(ElfAddress);
}

std::optional<ElfAddress> find_go_table(const ElfImage& image, const Isa& isa) {
  for (const std::string_view name : {".gopclntab", ".data.rel.ro.gopclntab"}) {
    if (const Section* section = image.section_named(name)) return section->range.start;
  }
  // A C linker merges the table of a position-independent program into other data.
  const Section* data = image.section_named(".data.rel.ro");
  if (data == nullptr || image.section_named(".go.buildinfo") == nullptr) return std::nullopt;
  const ByteView bytes = image.bytes_from(data->range.start);
  for (std::size_t offset = 0; offset < std::min(bytes.size(), data->range.size()); offset += 8) {
    if (starts_with_header(bytes.subspan(offset), isa)) return data->range.start + offset;
  }
  return std::nullopt;
}

std::string_view function_name(ByteView records, std::uint32_t record_offset, ByteView names) {
  ByteReader record(records);
  record.skip(std::uint64_t{record_offset} + 4, "function record");
  const auto name_offset = record.read<std::uint32_t>("name");
  return record.ok() ? string_at(names, name_offset) : std::string_view{};
}

}  // namespace

std::vector<CodeSymbol> read_go_functions(const ElfImage& image, const Isa& isa, const Relocations& relocations) {
  const std::optional<ElfAddress> start = find_go_table(image, isa);
  const ByteView table = start ? image.bytes_from(*start) : ByteView{};
  if (!start || !starts_with_header(table, isa)) return {};
  const auto header = ByteReader(table).read<Header>("header");
  if (header.names_offset > table.size() || header.functions_offset > table.size()) return {};
  ElfAddress text = relocations.read_pointer(image, *start + offsetof(Header, text_start)).value_or(ElfAddress{});
  if (const Section* section = image.section_named(".text"); raw(text) == 0 && section != nullptr) {
    text = section->range.start;
  }

  const ByteView records = table.subspan(header.functions_offset);
  ByteReader index(records);
  std::vector<CodeSymbol> functions;
  auto entry = index.read<IndexEntry>("function");
  for (std::uint64_t i = 0; i < header.function_count; ++i) {
    const auto next = index.read<IndexEntry>("function");
    if (!index.ok() || next.code_offset < entry.code_offset) break;
    functions.push_back({.name = function_name(records, entry.record_offset, table.subspan(header.names_offset)),
                         .address = text + entry.code_offset,
                         .size = next.code_offset - entry.code_offset});
    entry = next;
  }
  return functions;
}

}  // namespace cfgprof
