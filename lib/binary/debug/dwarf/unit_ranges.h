#pragma once

#include <elfutils/libdw.h>

#include <span>
#include <vector>

#include "base/bytes/byte_reader.h"
#include "binary/debug/dwarf/sections.h"
#include "model/code/address.h"

namespace cfgprof {

/// Reads the address ranges of one unit's entries, without those of code that the linker dropped.
///
/// A linker keeps the DWARF of such code, and writes 0, 1 or -1 for its address. Offsets from that address can then
/// land in live code. libdw's own reader does not tell what a range was counted from, so it cannot be used.
class UnitRanges {
 public:
  /// `code` lists the file's executable sections by address, and must outlive this. `base` is the DW_AT_low_pc of the
  /// unit, or of its skeleton if it is split.
  UnitRanges(const DwarfSections& sections, Dwarf_Die unit, ElfAddress base, std::span<const ElfRange> code);

  [[nodiscard]] std::vector<ElfRange> of(Dwarf_Die entry) const;

 private:
  [[nodiscard]] bool is_code(ElfAddress address) const { return index_holding(code_, address).has_value(); }
  [[nodiscard]] ElfAddress indexed_address(std::uint64_t index) const;
  [[nodiscard]] ByteView indexed_list(std::uint64_t index) const;
  [[nodiscard]] std::vector<ElfRange> read_pairs(ByteReader list) const;
  [[nodiscard]] std::vector<ElfRange> read_list(ByteReader list) const;

  std::span<const ElfRange> code_;
  ElfAddress base_;
  std::uint16_t version_ = 0;
  std::uint8_t offset_bytes_ = 0;
  ByteView lists_;
  ByteView list_offsets_;
  ByteView addresses_;
};

/// The unit's DW_AT_low_pc, or 0.
ElfAddress base_address_of(Dwarf_Die unit);

/// The unit's part of `.debug_addr`.
ByteView address_table_of(const DwarfSections& sections, Dwarf_Die unit);

}  // namespace cfgprof
