#include "binary/debug/dwarf/units.h"

#include "binary/debug/dwarf/entries.h"

namespace cfgprof {
namespace {

using FunctionEntry = RangeIndex<Dwarf_Die>::Entry;
using SequenceEntry = RangeIndex<LineSequence>::Entry;

/// How many lines lie between a function's declaration and the row at its start. It is small if the two belong
/// together.
std::uint64_t lines_between(const FunctionEntry& function, const LineSequence& rows) {
  const auto first = std::ranges::lower_bound(rows, function.range.start, {}, &LineRow::address);
  if (first == rows.end() || first->address != function.range.start) return UINT64_MAX;
  const std::uint64_t declared = dwarf_number(function.value, DW_AT_decl_line).value_or(0);
  return first->line > declared ? first->line - declared : declared - first->line;
}

/// Live code can have several of each. Linkers leave the lines of a folded function at the address of its twin, and
/// gold gives a dropped function its offset in its section for an address.
std::pair<const FunctionEntry*, const SequenceEntry*> best_pair(std::span<const FunctionEntry* const> functions,
                                                                std::span<const SequenceEntry* const> sequences) {
  std::pair best(functions.front(), sequences.front());
  std::uint64_t least = UINT64_MAX;
  for (const FunctionEntry* function : functions) {
    for (const SequenceEntry* sequence : sequences) {
      const std::uint64_t lines = lines_between(*function, sequence->value);
      if (lines < least) best = {function, sequence};
      least = std::min(least, lines);
    }
  }
  return best;
}

}  // namespace

DwarfUnits::DwarfUnits(const DebugFile& file) : code_(file.code()), split_units_(file) {
  sections_[file.dwarf()] = file.sections();
  if (const DebugFile* shared = file.supplementary_file()) sections_[shared->dwarf()] = shared->sections();
  Dwarf_CU* unit = nullptr;
  std::uint8_t type = 0;
  Dwarf_Die root;
  while (dwarf_get_units(file.dwarf(), unit, &unit, nullptr, &type, &root, nullptr) == 0) {
    // libdw takes a skeleton of DWARF 4 for a split unit if it has children, as with -fsplit-dwarf-inlining.
    if (type != DW_UT_compile && type != DW_UT_skeleton && type != DW_UT_split_compile) continue;
    for (const ElfRange range : UnitRanges(file.sections(), root, base_address_of(root), code_).of(root)) {
      units_.add(range, root);
    }
  }
  units_.finish();
}

std::optional<DescribedCode> DwarfUnits::code_at(ElfAddress address) {
  std::optional<DescribedCode> only_lines;
  // Several units claim an inline function that each of them compiled. The linker kept the first one's copy.
  for (const auto* unit : units_.holding(address)) {
    const Contents& contents = contents_of(unit->value);
    const std::vector<const SequenceEntry*> sequences = contents.sequences.holding(address);
    if (sequences.empty()) continue;
    const std::vector<const FunctionEntry*> functions = contents.functions.holding(address);
    if (functions.empty()) {
      if (only_lines) continue;
      only_lines = {.range = {address, address + 1},
                    .table = contents.table,
                    .rows = &sequences.front()->value,
                    .missing_part = contents.missing_part};
      continue;
    }
    const auto [function, sequence] = best_pair(functions, sequences);
    return DescribedCode{.range = {address, std::min(function->range.end, sequence->range.end)},
                         .table = contents.table,
                         .rows = &sequence->value,
                         .function = function->value,
                         .ranges = &contents.ranges,
                         .missing_part = contents.missing_part};
  }
  return only_lines;
}

std::string DwarfUnits::path_in(const DescribedCode& code, Dwarf_Die entry, unsigned attribute_name) {
  Dwarf_Attribute attribute;
  const std::optional<std::uint64_t> file = dwarf_number(dwarf_attr_integrate(&entry, attribute_name, &attribute));
  if (!file) return {};
  // The number is in the table of the unit that holds the attribute, which after LTO or dwz is not the code's own.
  const LineTable* table = table_of(attribute.cu);
  return (table != nullptr ? table : code.table)->path_of(*file);
}

/// Null for a split unit, which uses the table of its skeleton.
const LineTable* DwarfUnits::table_of(Dwarf_CU* unit) {
  if (const auto known = tables_.find(unit); known != tables_.end()) return &known->second;
  const auto sections = sections_.find(dwarf_cu_getdwarf(unit));
  if (sections == sections_.end()) return nullptr;
  Dwarf_Die root{};
  dwarf_cu_die(unit, &root, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  const std::uint64_t offset = dwarf_number(root, DW_AT_stmt_list).value_or(UINT64_MAX);
  return &tables_.try_emplace(unit, sections->second, offset, dwarf_text(root, DW_AT_comp_dir)).first->second;
}

const DwarfUnits::Contents& DwarfUnits::contents_of(Dwarf_Die unit) {
  if (const auto known = contents_.find(unit.cu); known != contents_.end()) return known->second;
  const LineTable* table = table_of(unit.cu);
  std::optional<SplitUnit> split;
  std::string missing_part;
  if (is_skeleton(unit)) {
    if (Result<SplitUnit> opened = split_units_.open(unit)) {
      split = std::move(*opened);
    } else {
      missing_part = opened.error().message;
    }
  }
  const Dwarf_Die root = split ? split->root : unit;
  const UnitRanges ranges(split ? split->sections : sections_.at(dwarf_cu_getdwarf(unit.cu)), root,
                          base_address_of(unit), code_);
  RangeIndex<Dwarf_Die> functions;
  each_descendant(root, true, [&](Dwarf_Die& die, bool) {
    if (dwarf_tag(&die) == DW_TAG_subprogram) {
      for (const ElfRange range : ranges.of(die)) functions.add(range, die);
    }
    return dwarf_haschildren(&die) > 0 ? std::optional(true) : std::nullopt;
  });
  functions.finish();
  Contents contents{
      table, std::move(split), ranges, table->read_sequences(code_), std::move(functions), std::move(missing_part)};
  return contents_.emplace(unit.cu, std::move(contents)).first->second;
}

}  // namespace cfgprof
