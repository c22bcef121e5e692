#include "elf/dynamic_table.h"

#include <elf.h>

#include <algorithm>

#include "base/byte_reader.h"

namespace cfgprof {

std::optional<std::uint64_t> dynamic_value(const ElfImage& image, std::int64_t tag) {
  const std::optional<ElfRange> table = image.program_header(PT_DYNAMIC);
  if (!table) return std::nullopt;
  ByteReader reader(image.bytes_from(table->start));
  while (reader.position() < table->size()) {
    const auto entry = reader.read<Elf64_Dyn>("dynamic entry");
    if (entry.d_tag == DT_NULL) break;
    if (entry.d_tag == tag) return entry.d_un.d_val;
  }
  return std::nullopt;
}

ByteView dynamic_bytes(const ElfImage& image, std::int64_t address_tag, std::optional<std::int64_t> size_tag) {
  const std::optional<std::uint64_t> address = dynamic_value(image, address_tag);
  if (!address) return {};
  const ByteView bytes = image.bytes_from(ElfAddress{*address});
  if (!size_tag) return bytes;
  return bytes.first(std::min(bytes.size(), dynamic_value(image, *size_tag).value_or(0)));
}

}  // namespace cfgprof
