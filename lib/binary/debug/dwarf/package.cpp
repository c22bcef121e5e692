#include "binary/debug/dwarf/package.h"

#include <bit>

#include "base/bytes/byte_reader.h"
#include "base/bytes/byte_slices.h"

namespace cfgprof {
namespace {

struct PackageHeader {
  std::uint32_t version;
  std::uint32_t columns;
  std::uint32_t units;
  std::uint32_t slots;
};

/// Searches the index's hash table. Rows count from 1, and 0 means that there is none.
std::uint32_t package_row(ByteView ids, ByteView rows, std::uint32_t slots, std::uint64_t id) {
  const std::uint64_t step = (id >> 32) | 1;
  for (std::uint64_t tries = 0; tries < slots; ++tries) {
    const std::uint64_t slot = (id + tries * step) % slots;
    const auto row = element_of<std::uint32_t>(rows, slot);
    if (row == 0 || element_of<std::uint64_t>(ids, slot) == id) return row;
  }
  return 0;
}

/// The section that a DW_SECT_* number stands for; null for those that are not needed.
ByteView DwarfSections::* package_section(std::uint32_t number, std::uint32_t version) {
  if (number == 1) return &DwarfSections::info;
  if (number == 3) return &DwarfSections::abbrev;
  if (number == 6) return &DwarfSections::str_offsets;
  return number == 8 && version == 5 ? &DwarfSections::rnglists : nullptr;
}

}  // namespace

std::optional<DwarfSections> unit_in_package(const DwarfSections& package, std::uint64_t id) {
  ByteReader index(package.cu_index);
  const auto header = index.read<PackageHeader>("header");
  const std::uint64_t cells = std::uint64_t{header.units} * header.columns;
  const ByteView ids = index.take_array(header.slots, sizeof id, "ids");
  const ByteView rows = index.take_array(header.slots, sizeof(std::uint32_t), "rows");
  const ByteView columns = index.take_array(header.columns, sizeof(std::uint32_t), "columns");
  const ByteView offsets = index.take_array(cells, sizeof(std::uint32_t), "offsets");
  const ByteView sizes = index.take_array(cells, sizeof(std::uint32_t), "sizes");
  if (!index.ok() || (header.version != 2 && header.version != 5) || !std::has_single_bit(header.slots)) {
    return std::nullopt;
  }
  const std::uint64_t row = package_row(ids, rows, header.slots, id);
  if (row == 0 || row > header.units) return std::nullopt;

  DwarfSections unit{.str = package.str};
  for (std::uint64_t column = 0; column < header.columns; ++column) {
    const auto member = package_section(element_of<std::uint32_t>(columns, column), header.version);
    if (member == nullptr) continue;
    const std::uint64_t cell = (row - 1) * header.columns + column;
    ByteReader section(bytes_after(package.*member, element_of<std::uint32_t>(offsets, cell)));
    unit.*member = section.take(element_of<std::uint32_t>(sizes, cell), "part");
  }
  return unit;
}

}  // namespace cfgprof
