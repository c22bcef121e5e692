#pragma once

#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "binary/debug/dwarf/dwarf_lines.h"
#include "binary/debug/go/go_lines.h"
#include "binary/debug/stored_lines.h"
#include "model/code/named_function.h"
#include "model/code/source_map.h"

namespace cfgprof {

/// Maps a build's instructions to source positions, from whichever kind of record it has. It is not thread-safe.
class DebugInfo {
 public:
  /// A JIT's functions with the lines that it gave, in order of their starts.
  using JitLines = std::shared_ptr<const std::vector<NamedFunction>>;
  using Lines = std::variant<DwarfLines, JitLines, StoredLines, GoLines>;

  /// `in_place_of_split_dwarf` is for code whose `.dwo` file is gone.
  explicit DebugInfo(Lines lines, std::optional<StoredLines> in_place_of_split_dwarf = {})
      : lines_(std::move(lines)), in_place_of_split_dwarf_(std::move(in_place_of_split_dwarf)) {}

  // Of the file that has the DWARF, or Go's tables. Empty and absent for a JIT's lines.
  // Stored lines have no owner either, and their path leads to the debug file's other sections.
  [[nodiscard]] std::string path() const;
  [[nodiscard]] std::optional<uid_t> owner() const;

  [[nodiscard]] const StoredLines* stored_lines() const { return std::get_if<StoredLines>(&lines_); }
  [[nodiscard]] bool is_from_go_tables() const { return std::holds_alternative<GoLines>(lines_); }
  /// The instructions must be in address order. Missing split DWARF is warned of once.
  SourceMap map(std::span<const Instruction> instructions);

 private:
  SourceMap map_by_dwarf(DwarfLines& dwarf, std::span<const Instruction> instructions);

  Lines lines_;
  std::optional<StoredLines> in_place_of_split_dwarf_;
  bool has_warned_ = false;
};

}  // namespace cfgprof
