#include "binary/debug/dwarf/unit_ranges.h"

#include "base/bytes/byte_slices.h"
#include "binary/debug/dwarf/entries.h"

namespace cfgprof {

ElfAddress base_address_of(Dwarf_Die unit) {
  Dwarf_Addr address = 0;
  return ElfAddress{dwarf_lowpc(&unit, &address) == 0 ? address : 0};
}

ByteView address_table_of(const DwarfSections& sections, Dwarf_Die unit) {
  const unsigned name = dwarf_hasattr(&unit, DW_AT_addr_base) != 0 ? DW_AT_addr_base : DW_AT_GNU_addr_base;
  return bytes_after(sections.addr, dwarf_number(unit, name).value_or(0));
}

UnitRanges::UnitRanges(const DwarfSections& sections, Dwarf_Die unit, ElfAddress base, std::span<const ElfRange> code)
    : code_(code), base_(base), addresses_(address_table_of(sections, unit)) {
  dwarf_cu_info(unit.cu, &version_, nullptr, nullptr, nullptr, nullptr, nullptr, &offset_bytes_);
  lists_ = version_ >= 5 ? sections.rnglists : sections.ranges;
  // A split unit does not say where its table of offsets is: it follows the section's header.
  const std::uint64_t header_bytes = offset_bytes_ == 8 ? 20 : 12;
  list_offsets_ = bytes_after(lists_, dwarf_number(unit, DW_AT_rnglists_base).value_or(header_bytes));
}

std::vector<ElfRange> UnitRanges::of(Dwarf_Die entry) const {
  std::vector<ElfRange> ranges;
  Dwarf_Addr low = 0;
  Dwarf_Addr high = 0;
  Dwarf_Attribute attribute;
  if (dwarf_highpc(&entry, &high) == 0 && dwarf_lowpc(&entry, &low) == 0) {
    ranges.push_back({ElfAddress{low}, ElfAddress{high}});
  } else if (const std::optional<std::uint64_t> where = dwarf_number(dwarf_attr(&entry, DW_AT_ranges, &attribute))) {
    const ByteReader list(attribute.form == DW_FORM_rnglistx ? indexed_list(*where) : bytes_after(lists_, *where));
    ranges = version_ >= 5 ? read_list(list) : read_pairs(list);
  }
  std::erase_if(ranges, [&](ElfRange range) { return range.start >= range.end || !is_code(range.start); });
  return ranges;
}

ElfAddress UnitRanges::indexed_address(std::uint64_t index) const {
  ByteReader table(addresses_);
  table.take_array(index, sizeof(ElfAddress), "addresses");
  return table.read<ElfAddress>("address");
}

ByteView UnitRanges::indexed_list(std::uint64_t index) const {
  ByteReader table(list_offsets_);
  table.take_array(index, offset_bytes_, "offsets");
  const std::uint64_t offset =
      offset_bytes_ == 8 ? table.read<std::uint64_t>("offset") : table.read<std::uint32_t>("offset");
  return table.ok() ? bytes_after(list_offsets_, offset) : ByteView{};
}

/// The form of DWARF 4, in which a base of 0 makes the pairs addresses. That is why linkers write 1 here.
std::vector<ElfRange> UnitRanges::read_pairs(ByteReader list) const {
  std::vector<ElfRange> ranges;
  for (ElfAddress base = base_;;) {
    const auto start = list.read<std::uint64_t>("start");
    const auto end = list.read<std::uint64_t>("end");
    if (!list.ok() || (start == 0 && end == 0)) return ranges;
    if (start == UINT64_MAX) {
      base = ElfAddress{end};
    } else if (raw(base) == 0 || is_code(base)) {
      ranges.push_back({base + start, base + end});
    }
  }
}

std::vector<ElfRange> UnitRanges::read_list(ByteReader list) const {
  std::vector<ElfRange> ranges;
  ElfAddress base = base_;
  bool is_base_live = raw(base) == 0 || is_code(base);
  for (;;) {
    const auto kind = list.read<std::uint8_t>("kind");
    if (kind == DW_RLE_end_of_list || kind > DW_RLE_start_length) return ranges;
    const auto read_address = [&] {
      return kind < DW_RLE_offset_pair ? indexed_address(list.varint("index")) : list.read<ElfAddress>("address");
    };
    if (kind == DW_RLE_base_address || kind == DW_RLE_base_addressx) {
      base = read_address();
      is_base_live = is_code(base);
    } else if (kind == DW_RLE_offset_pair) {
      const ElfRange range{base + list.varint("start"), base + list.varint("end")};
      if (is_base_live) ranges.push_back(range);
    } else {
      const ElfAddress start = read_address();
      const bool has_length = kind == DW_RLE_start_length || kind == DW_RLE_startx_length;
      ranges.push_back({start, has_length ? start + list.varint("length") : read_address()});
    }
  }
}

}  // namespace cfgprof
