#include "binary/debug/dwarf/dwarf_lines.h"

#include <algorithm>

#include "binary/debug/dwarf/entries.h"
#include "binary/debug/dwarf/units.h"
#include "binary/debug/source_map_builder.h"

namespace cfgprof {
namespace {

constexpr unsigned kCallDiscriminator = 0x2136;  // DW_AT_GNU_discriminator, which dwarf.h lacks

std::uint32_t number_of(Dwarf_Die& die, unsigned name) {
  return static_cast<std::uint32_t>(dwarf_number(die, name).value_or(0));
}

/// Builds the SourceMap of one list of instructions.
class DwarfMapper {
 public:
  DwarfMapper(DwarfUnits& units, std::span<const Instruction> instructions)
      : units_(units), instructions_(instructions), scope_of_(instructions.size()), map_(instructions.size()) {}

  void add_instruction(std::size_t instruction) {
    const ElfAddress address = instructions_[instruction].address;
    if (!code_ || !code_->range.contains(address)) code_ = units_.code_at(address);
    if (!code_) return;
    if (missing_part_.empty()) missing_part_ = code_->missing_part;
    if (!scope_of_[instruction] && code_->function) add_scopes(*code_->function);
    const LineRow& row = *std::prev(std::ranges::upper_bound(*code_->rows, address, {}, &LineRow::address));
    SourcePosition position{.file = map_.index_of(code_->table->path_of(row.file)),
                            .line = row.line,
                            .column = row.column,
                            .discriminator = row.discriminator};
    if (const std::optional<std::size_t> scope = scope_of_[instruction]) {
      position.function = scopes_[*scope].function;
      position.inlined_at = scopes_[*scope].call;
    } else {
      position.function = map_.index_of(SourceFunction{.file = position.file});  // as in assembly
    }
    map_.place(instruction, map_.index_of(position));
  }

  DwarfLines::Mapped finish() && { return {std::move(map_).finish(), std::string(missing_part_)}; }

 private:
  /// A function's own body, or one inlined copy of another's.
  struct Scope {
    std::uint32_t function = 0;
    std::optional<std::uint32_t> call;
  };

  void add_scopes(Dwarf_Die function) {
    if (std::ranges::find(visited_functions_, function.addr) != visited_functions_.end()) return;
    visited_functions_.push_back(function.addr);
    each_descendant(function, add_scope(function, std::nullopt), [&](Dwarf_Die& die, std::size_t outer) {
      const int tag = dwarf_tag(&die);
      if (tag != DW_TAG_inlined_subroutine) {
        const bool holds_code = tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
        return holds_code ? std::optional(outer) : std::nullopt;
      }
      const std::uint32_t call = map_.index_of(SourcePosition{.function = scopes_[outer].function,
                                                              .file = file_of(die, DW_AT_call_file),
                                                              .line = number_of(die, DW_AT_call_line),
                                                              .column = number_of(die, DW_AT_call_column),
                                                              .discriminator = number_of(die, kCallDiscriminator),
                                                              .inlined_at = scopes_[outer].call});
      return std::optional(add_scope(die, call));
    });
  }

  std::size_t add_scope(Dwarf_Die& die, std::optional<std::uint32_t> call) {
    SourceFunction function{.name = dwarf_text(die, DW_AT_name),
                            .linkage_name = dwarf_text(die, DW_AT_linkage_name),
                            .file = file_of(die, DW_AT_decl_file),
                            .line = number_of(die, DW_AT_decl_line)};
    if (function.linkage_name.empty()) function.linkage_name = dwarf_text(die, DW_AT_MIPS_linkage_name);
    if (function.linkage_name.empty()) function.linkage_name = function.name;
    scopes_.push_back({map_.index_of(function), call});
    for (const ElfRange range : code_->ranges->of(die)) {
      for (auto at = std::ranges::lower_bound(instructions_, range.start, {}, &Instruction::address);
           at != instructions_.end() && at->address < range.end; ++at) {
        scope_of_[at - instructions_.begin()] = scopes_.size() - 1;
      }
    }
    return scopes_.size() - 1;
  }

  std::uint32_t file_of(Dwarf_Die& die, unsigned name) { return map_.index_of(units_.path_in(*code_, die, name)); }

  DwarfUnits& units_;
  std::optional<DescribedCode> code_;  // that holds the latest instruction
  std::span<const Instruction> instructions_;
  std::vector<std::optional<std::size_t>> scope_of_;  // for each instruction, the innermost
  std::vector<Scope> scopes_;
  std::vector<const void*> visited_functions_;
  SourceMapBuilder map_;
  std::string_view missing_part_;
};

}  // namespace

DwarfLines::DwarfLines(DebugFile file) : file_(std::move(file)), units_(std::make_unique<DwarfUnits>(file_)) {}

DwarfLines::DwarfLines(DwarfLines&& other) noexcept = default;
DwarfLines::~DwarfLines() = default;

DwarfLines::Mapped DwarfLines::map(std::span<const Instruction> instructions) {
  DwarfMapper mapper(*units_, instructions);
  for (std::size_t i = 0; i < instructions.size(); ++i) mapper.add_instruction(i);
  return std::move(mapper).finish();
}

}  // namespace cfgprof
