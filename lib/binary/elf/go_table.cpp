#include "binary/elf/go_table.h"

#include <algorithm>

#include "base/bytes/byte_reader.h"

namespace cfgprof {

namespace {

// The magic number, then two zeros, the smallest instruction's size and a pointer's.
constexpr std::uint64_t kSignatureGo118 = 0x0801'0000'ffff'fff0;
constexpr std::uint64_t kSignatureGo120 = 0x0801'0000'ffff'fff1;

struct Header {
  std::uint64_t signature;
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

bool has_signature(ByteView bytes) {
  if (bytes.size() < sizeof(Header)) return false;
  const auto signature = ByteReader(bytes).read<std::uint64_t>("signature");
  return signature == kSignatureGo118 || signature == kSignatureGo120;
}

std::optional<ElfAddress> find_go_table(const ElfImage& image) {
  for (const std::string_view name : {".gopclntab", ".data.rel.ro.gopclntab"}) {
    if (const Section* section = image.section_named(name)) return section->range.start;
  }
  // A C linker merges the table of a position-independent program into other data.
  const Section* data = image.section_named(".data.rel.ro");
  if (data == nullptr || image.section_named(".go.buildinfo") == nullptr) return std::nullopt;
  const ByteView bytes = image.bytes_from(data->range.start);
  for (std::size_t offset = 0; offset < std::min(bytes.size(), data->range.size()); offset += 8) {
    if (has_signature(bytes.subspan(offset))) return data->range.start + offset;
  }
  return std::nullopt;
}

std::string_view name_in(ByteView records, std::uint32_t record_offset, ByteView names) {
  ByteReader record(records);
  record.skip(std::uint64_t{record_offset} + 4, "function record");
  const auto name_offset = record.read<std::uint32_t>("name");
  return record.ok() ? string_at(names, name_offset) : std::string_view{};
}

}  // namespace

std::vector<CodeSymbol> read_go_functions(const ElfImage& image, const Relocations& relocations) {
  const std::optional<ElfAddress> start = find_go_table(image);
  const ByteView table = start ? image.bytes_from(*start) : ByteView{};
  if (!start || !has_signature(table)) return {};
  const auto header = ByteReader(table).read<Header>("header");
  if (header.names_offset > table.size() || header.functions_offset > table.size()) return {};
  ElfAddress text = read_pointer(image, relocations, *start + offsetof(Header, text_start)).value_or(ElfAddress{});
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
    functions.push_back({.name = name_in(records, entry.record_offset, table.subspan(header.names_offset)),
                         .address = text + entry.code_offset,
                         .size = next.code_offset - entry.code_offset});
    entry = next;
  }
  return functions;
}

}  // namespace cfgprof
