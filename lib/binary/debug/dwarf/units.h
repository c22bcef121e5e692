#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "binary/debug/debug_file.h"
#include "binary/debug/dwarf/line_table.h"
#include "binary/debug/dwarf/split_units.h"
#include "binary/debug/dwarf/unit_ranges.h"

namespace cfgprof {

/// What DWARF has on a stretch of code. It refers to the `DwarfUnits` that found it.
struct DescribedCode {
  ElfRange range;
  const LineTable* table = nullptr;
  const LineSequence* rows = nullptr;
  std::optional<Dwarf_Die> function;   // assembly has lines, but may have no functions
  const UnitRanges* ranges = nullptr;  // of the function, and of the entries within it
  std::string_view missing_part{};     // if its unit's split DWARF was not found, a message that says so
};

/// Finds the function and the lines at an address. Each compilation unit is read when first needed.
class DwarfUnits {
 public:
  /// The file's DWARF must outlive this, though the file may be moved.
  explicit DwarfUnits(const DebugFile& file);

  std::optional<DescribedCode> code_at(ElfAddress address);
  /// The path that an attribute such as DW_AT_decl_file stands for, in an entry of `code`; empty if it has none.
  std::string path_in(const DescribedCode& code, Dwarf_Die entry, unsigned attribute_name);

 private:
  struct Contents {
    const LineTable* table;
    std::optional<SplitUnit> split;
    UnitRanges ranges;
    RangeIndex<LineSequence> sequences;
    RangeIndex<Dwarf_Die> functions;
    std::string missing_part;
  };

  const Contents& contents_of(Dwarf_Die unit);
  const LineTable* table_of(Dwarf_CU* unit);

  std::map<Dwarf*, DwarfSections> sections_;  // of the file, and of its supplementary file
  std::vector<ElfRange> code_;
  SplitUnits split_units_;
  RangeIndex<Dwarf_Die> units_;  // built here, since Clang writes no .debug_aranges
  std::map<Dwarf_CU*, LineTable> tables_;
  std::map<Dwarf_CU*, Contents> contents_;
};

}  // namespace cfgprof
