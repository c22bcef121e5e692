#include "binary/debug/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <tuple>

#include "binary/debug/compiled_lines.h"

namespace cfgprof {
namespace {

constexpr unsigned kCallDiscriminator = 0x2136;  // DW_AT_GNU_discriminator, which dwarf.h lacks

template <typename Visit>
void each_range(Dwarf_Die& die, const Visit& visit) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
    // Linkers move the code that they discard to address 0 or 1.
    if (start > 1 && start < end) visit(ElfRange{ElfAddress{start}, ElfAddress{end}});
  }
}

/// Visits parents before their children. `visit(die, context)` gives the context for the children, or none to skip
/// them.
template <typename Context, typename Visit>
void each_descendant(Dwarf_Die root, Context context, const Visit& visit) {
  std::vector<std::pair<Dwarf_Die, Context>> pending{{root, context}};
  // A corrupt sibling pointer can make the walk reach an entry many times.
  constexpr std::size_t kMaxEntries = 50'000'000;
  std::size_t entries = 0;
  while (!pending.empty()) {
    auto [parent, outer] = pending.back();
    pending.pop_back();
    Dwarf_Die die;
    for (int end = dwarf_child(&parent, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
      if (++entries > kMaxEntries) return;
      if (const std::optional<Context> inner = visit(die, outer)) pending.emplace_back(die, *inner);
    }
  }
}

/// Finds a value by an address in the ranges of its DWARF entry. Call `finish` between `add` and `find`.
template <typename Value>
class RangeIndex {
 public:
  void add(Dwarf_Die& die, const Value& value) {
    each_range(die, [&](ElfRange range) { entries_.push_back({range, value}); });
  }
  void finish() { std::ranges::stable_sort(entries_, {}, start_of); }
  [[nodiscard]] const Value* find(ElfAddress address) const {
    const std::optional<std::size_t> index = index_holding(entries_, address, &Entry::range);
    return index ? &entries_[*index].value : nullptr;
  }

 private:
  struct Entry {
    ElfRange range;
    Value value;
  };
  static ElfAddress start_of(const Entry& entry) { return entry.range.start; }

  std::vector<Entry> entries_;
};

/// A compilation unit, with an index of its functions that is built on first use.
struct Unit {
  Dwarf_Die lines;    // has the line table
  Dwarf_Die entries;  // the same, unless the unit is split off into a .dwo file
  std::optional<RangeIndex<Dwarf_Die>> functions;

  const Dwarf_Die* function_at(ElfAddress address) {
    if (!functions) {
      RangeIndex<Dwarf_Die>& index = functions.emplace();
      each_descendant(entries, true, [&](Dwarf_Die& die, bool) {
        if (dwarf_tag(&die) == DW_TAG_subprogram) index.add(die, die);
        return dwarf_haschildren(&die) > 0 ? std::optional(true) : std::nullopt;
      });
      index.finish();
    }
    return functions->find(address);
  }
};

std::uint32_t number_in(Dwarf_Attribute* attribute) {
  Dwarf_Word number = 0;
  return dwarf_formudata(attribute, &number) == 0 ? static_cast<std::uint32_t>(number) : 0;
}

std::uint32_t number_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  return number_in(dwarf_attr_integrate(&die, name, &attribute));
}

std::string text_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

/// Builds the SourceMap of one list of instructions.
class SourceMapBuilder {
 public:
  explicit SourceMapBuilder(std::span<const Instruction> instructions)
      : instructions_(instructions), scope_of_(instructions.size()) {
    map_.position_of.resize(instructions.size());
  }

  void add_instruction(std::size_t instruction, Unit& unit) {
    const ElfAddress address = instructions_[instruction].address;
    if (!scope_of_[instruction]) {
      if (const Dwarf_Die* function = unit.function_at(address)) add_scopes(*function);
    }
    Dwarf_Line* row = dwarf_getsrc_die(&unit.lines, raw(address));
    if (row == nullptr) return;
    int line = 0;
    int column = 0;
    unsigned discriminator = 0;
    dwarf_lineno(row, &line);
    dwarf_linecol(row, &column);
    dwarf_linediscriminator(row, &discriminator);
    SourcePosition position{.file = file_index(unit.lines, dwarf_linesrc(row, nullptr, nullptr)),
                            .line = static_cast<std::uint32_t>(line),
                            .column = static_cast<std::uint32_t>(column),
                            .discriminator = discriminator};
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
    SourceFunction function{.name = text_of(die, DW_AT_name),
                            .linkage_name = text_of(die, DW_AT_linkage_name),
                            .file = file_of(die, DW_AT_decl_file),
                            .line = number_of(die, DW_AT_decl_line)};
    if (function.linkage_name.empty()) function.linkage_name = text_of(die, DW_AT_MIPS_linkage_name);
    if (function.linkage_name.empty()) function.linkage_name = function.name;
    scopes_.push_back({function_index(function), call});
    each_range(die, [&](ElfRange range) {
      for (auto at = std::ranges::lower_bound(instructions_, range.start, {}, &Instruction::address);
           at != instructions_.end() && at->address < range.end; ++at) {
        scope_of_[at - instructions_.begin()] = scopes_.size() - 1;
      }
    });
    return scopes_.size() - 1;
  }

  /// The attribute is an index into the file table of the unit that holds it, which need not be the entry's own unit.
  std::uint32_t file_of(Dwarf_Die& die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Die unit;
    Dwarf_Files* files = nullptr;
    if (dwarf_attr_integrate(&die, name, &attribute) == nullptr ||
        dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr ||
        dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
      return file_index(die, nullptr);
    }
    return file_index(unit, dwarf_filesrc(files, number_in(&attribute), nullptr, nullptr));
  }

  std::uint32_t file_index(Dwarf_Die& unit, const char* name) {
    std::string path = name != nullptr ? name : "";
    if (!path.empty() && !path.starts_with('/')) {
      const std::string folder = text_of(unit, DW_AT_comp_dir) + '/';
      if (folder.size() > 1 && !path.starts_with(folder)) path.insert(0, folder);
    }
    for (std::size_t dot = 0; (dot = path.find("/./", dot)) != std::string::npos;) path.erase(dot, 2);
    return interned(files_, path, map_.files, path);
  }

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

  std::span<const Instruction> instructions_;
  std::vector<std::optional<std::size_t>> scope_of_;  // for each instruction, the innermost
  std::vector<Scope> scopes_;
  std::vector<const void*> visited_functions_;
  std::map<std::string, std::uint32_t> files_;
  std::map<std::tuple<std::string, std::uint32_t, std::uint32_t>, std::uint32_t> functions_;
  std::map<std::array<std::uint32_t, 6>, std::uint32_t> positions_;
  SourceMap map_;
};

/// libdw opens the .dwo file that a unit names, and would wait for ever on a pipe.
bool split_file_is_safe_to_open(Dwarf_Die& skeleton, const std::string& debug_file) {
  namespace fs = std::filesystem;
  const fs::path name =
      text_of(skeleton, dwarf_hasattr(&skeleton, DW_AT_dwo_name) != 0 ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
  const fs::path folder = fs::path(real_path(debug_file)).parent_path();
  std::error_code ignored;
  return !fs::is_other(folder / name, ignored) &&
         !fs::is_other(folder / text_of(skeleton, DW_AT_comp_dir) / name, ignored);
}

}  // namespace

struct DebugInfo::State {
  std::vector<Unit> units;
  RangeIndex<std::size_t> unit_index;  // built here, since Clang writes no .debug_aranges
};

DebugInfo::DebugInfo(DebugFile file) : file_(std::move(file)), state_(std::make_unique<State>()) {
  Dwarf_CU* unit = nullptr;
  std::uint8_t type = 0;
  Dwarf_Die die;
  while (dwarf_get_units(file_->dwarf(), unit, &unit, nullptr, &type, &die, nullptr) == 0) {
    if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
    Dwarf_Die split{};
    if (type == DW_UT_skeleton && split_file_is_safe_to_open(die, path())) {
      dwarf_cu_info(unit, nullptr, nullptr, nullptr, &split, nullptr, nullptr, nullptr);
    }
    state_->unit_index.add(die, state_->units.size());
    state_->units.push_back({.lines = die, .entries = split.addr != nullptr ? split : die});
  }
  state_->unit_index.finish();
}

DebugInfo::DebugInfo(std::shared_ptr<const std::vector<NamedFunction>> functions) : compiled_(std::move(functions)) {}

DebugInfo::DebugInfo(DebugInfo&& other) noexcept = default;
DebugInfo::~DebugInfo() = default;

SourceMap DebugInfo::map(std::span<const Instruction> instructions) {
  if (compiled_) return map_compiled_lines(*compiled_, instructions);
  SourceMapBuilder builder(instructions);
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    if (const std::size_t* unit = state_->unit_index.find(instructions[i].address))
      builder.add_instruction(i, state_->units[*unit]);
  }
  return std::move(builder).finish();
}

}  // namespace cfgprof
