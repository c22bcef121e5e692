#include "binary/debug/debug_info.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "binary/debug/compiled_lines.h"
#include "binary/debug/dwarf/entries.h"
#include "binary/debug/dwarf/units.h"

namespace cfgprof {
namespace {

constexpr unsigned kCallDiscriminator = 0x2136;  // DW_AT_GNU_discriminator, which dwarf.h lacks

std::uint32_t number_of(Dwarf_Die& die, unsigned name) {
  return static_cast<std::uint32_t>(dwarf_number(die, name).value_or(0));
}

/// Builds the SourceMap of one list of instructions.
class SourceMapBuilder {
 public:
  SourceMapBuilder(DwarfUnits& units, std::span<const Instruction> instructions)
      : units_(units), instructions_(instructions), scope_of_(instructions.size()) {
    map_.position_of.resize(instructions.size());
  }

  void add_instruction(std::size_t instruction) {
    const ElfAddress address = instructions_[instruction].address;
    if (!code_ || !code_->range.contains(address)) code_ = units_.code_at(address);
    if (!code_) return;
    if (!scope_of_[instruction] && code_->function) add_scopes(*code_->function);
    const LineRow& row = *std::prev(std::ranges::upper_bound(*code_->rows, address, {}, &LineRow::address));
    SourcePosition position{.file = file_index(code_->table->path_of(row.file)),
                            .line = row.line,
                            .column = row.column,
                            .discriminator = row.discriminator};
    if (const std::optional<std::size_t> scope = scope_of_[instruction]) {
      position.function = scopes_[*scope].function;
      position.inlined_at = scopes_[*scope].call;
    } else {
      position.function = function_index({.file = position.file});  // assembly has lines, but may have no functions
    }
    map_.position_of[instruction] = position_index(position);
  }

  SourceMap finish() && { return map_.empty() ? SourceMap{} : std::move(map_); }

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
      const std::uint32_t call = position_index({.function = scopes_[outer].function,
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
    scopes_.push_back({function_index(function), call});
    for (const ElfRange range : code_->ranges->of(die)) {
      for (auto at = std::ranges::lower_bound(instructions_, range.start, {}, &Instruction::address);
           at != instructions_.end() && at->address < range.end; ++at) {
        scope_of_[at - instructions_.begin()] = scopes_.size() - 1;
      }
    }
    return scopes_.size() - 1;
  }

  std::uint32_t file_of(Dwarf_Die& die, unsigned name) { return file_index(units_.path_in(*code_, die, name)); }

  std::uint32_t file_index(const std::string& path) { return interned(files_, path, map_.files, path); }

  std::uint32_t function_index(const SourceFunction& function) {
    return interned(functions_, {function.linkage_name, function.file, function.line}, map_.functions, function);
  }

  std::uint32_t position_index(const SourcePosition& at) {
    return interned(positions_,
                    {at.function, at.file, at.line, at.column, at.discriminator, at.inlined_at.value_or(~0U)},
                    map_.positions, at);
  }

  template <typename Key, typename Value>
  static std::uint32_t interned(std::map<Key, std::uint32_t>& known, const Key& key, std::vector<Value>& values,
                                const Value& value) {
    const auto [entry, is_new] = known.try_emplace(key, static_cast<std::uint32_t>(values.size()));
    if (is_new) values.push_back(value);
    return entry->second;
  }

  DwarfUnits& units_;
  std::optional<DescribedCode> code_;  // that holds the latest instruction
  std::span<const Instruction> instructions_;
  std::vector<std::optional<std::size_t>> scope_of_;  // for each instruction, the innermost
  std::vector<Scope> scopes_;
  std::vector<const void*> visited_functions_;
  std::map<std::string, std::uint32_t> files_;
  std::map<std::tuple<std::string, std::uint32_t, std::uint32_t>, std::uint32_t> functions_;
  std::map<std::array<std::uint32_t, 6>, std::uint32_t> positions_;
  SourceMap map_;
};

}  // namespace

struct DebugInfo::State {
  DwarfUnits units;

  explicit State(const DebugFile& file) : units(file) {}
};

DebugInfo::DebugInfo(DebugFile file) : file_(std::move(file)), state_(std::make_unique<State>(*file_)) {}

DebugInfo::DebugInfo(std::shared_ptr<const std::vector<NamedFunction>> functions) : compiled_(std::move(functions)) {}

DebugInfo::DebugInfo(StoredLines stored) : stored_(std::move(stored)) {}

DebugInfo::DebugInfo(GoLines lines) : go_(std::move(lines)) {}

DebugInfo::DebugInfo(DebugInfo&& other) noexcept = default;
DebugInfo::~DebugInfo() = default;

SourceMap DebugInfo::map(std::span<const Instruction> instructions) {
  if (stored_) return stored_->map(instructions);
  if (go_) return go_->map(instructions);
  if (compiled_) return map_compiled_lines(*compiled_, instructions);
  SourceMapBuilder builder(state_->units, instructions);
  for (std::size_t i = 0; i < instructions.size(); ++i) builder.add_instruction(i);
  return std::move(builder).finish();
}

}  // namespace cfgprof
