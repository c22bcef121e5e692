#include "binary/elf/dynamic_table.h"

#include <elf.h>

#include "base/bytes/byte_reader.h"
#include "binary/elf/symbols.h"

namespace cfgprof {
namespace {

std::vector<std::uint64_t> dynamic_values(const ElfImage& image, std::int64_t tag) {
  std::vector<std::uint64_t> values;
  const std::optional<ElfRange> table = image.program_header(PT_DYNAMIC);
  if (!table) return values;
  ByteReader reader(image.bytes_from(table->start, table->size()));
  while (reader.position() < table->size()) {
    const auto entry = reader.read<Elf64_Dyn>("dynamic entry");
    if (entry.d_tag == DT_NULL) break;
    if (entry.d_tag == tag) values.push_back(entry.d_un.d_val);
  }
  return values;
}

}  // namespace

std::optional<std::uint64_t> dynamic_value(const ElfImage& image, std::int64_t tag) {
  const std::vector<std::uint64_t> values = dynamic_values(image, tag);
  return values.empty() ? std::nullopt : std::optional(values.front());
}

std::vector<std::string_view> needed_libraries(const ElfImage& image) {
  const ByteView strings = dynamic_bytes(image, DT_STRTAB, DT_STRSZ);
  std::vector<std::string_view> names;
  for (const std::uint64_t offset : dynamic_values(image, DT_NEEDED)) names.push_back(string_at(strings, offset));
  return names;
}

ByteView dynamic_bytes(const ElfImage& image, std::int64_t address_tag, std::optional<std::int64_t> size_tag) {
  const std::optional<std::uint64_t> address = dynamic_value(image, address_tag);
  if (!address) return {};
  return image.bytes_from(ElfAddress{*address}, size_tag ? dynamic_value(image, *size_tag).value_or(0) : UINT64_MAX);
}

}  // namespace cfgprof
