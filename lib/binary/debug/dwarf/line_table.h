#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes/byte_reader.h"
#include "binary/debug/dwarf/range_index.h"
#include "binary/debug/dwarf/sections.h"

namespace cfgprof {

/// The source position of the code from `address` up to the next row.
struct LineRow {
  ElfAddress address{};
  std::uint32_t file = 1;
  std::uint32_t line = 1;
  std::uint32_t column = 0;
  std::uint32_t discriminator = 0;
};

/// The rows of one stretch of code, usually a section of an object file, by address. Never empty.
using LineSequence = std::vector<LineRow>;

/// One unit's part of `.debug_line`, of DWARF 2 to 5. What is damaged is left out.
///
/// libdw's reader cannot be used. It sorts all of a unit's sequences into one, which mixes the rows of dropped and
/// folded functions with those of live code. It also refuses the wide discriminators of Clang's pseudo-probes.
class LineTable {
 public:
  /// Reads only the header. `folder` is the one that the compiler ran in.
  LineTable(const DwarfSections& sections, std::uint64_t offset, std::string folder);

  /// Empty if there is no such file.
  [[nodiscard]] std::string path_of(std::uint64_t file) const;
  /// The sequences that start in `code`, which is sorted. The others are of code that the linker dropped.
  [[nodiscard]] RangeIndex<LineSequence> read_sequences(std::span<const ElfRange> code) const;

 private:
  class Machine;
  struct Name {
    std::string_view text;
    std::uint64_t folder = 0;
  };

  void read_old_names(ByteReader& header);
  std::vector<Name> read_names(ByteReader& header, const DwarfSections& sections) const;
  std::uint64_t read_offset(ByteReader& reader) const;

  std::string folder_;
  std::vector<Name> folders_;
  std::vector<Name> files_;
  ByteView program_;
  ByteView operand_counts_;  // of the standard opcodes, from 1
  bool is_64_bit_ = false;
  std::uint8_t instruction_bytes_ = 0;
  std::int8_t line_base_ = 0;
  std::uint8_t line_range_ = 0;
};

}  // namespace cfgprof
